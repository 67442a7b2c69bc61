#pragma once

#include "recording/sample.h"
#include "unwind/site_cache.h"

namespace perfsym::core {

/// Whether the user part of a sample's stack comes from unwinding its dump.
inline bool has_dump_to_unwind(const Sample& sample) {
  return sample.event->has_stack_dumps() && sample.user_registers.is_present() &&
         (!sample.stack_dump.empty() || sample.event->has(abi::AttrFlag::exclude_user_callchain));
}

/// What a call chain does not say of the unwound frames of a stack, which has their stack pointers. It is stored data:
/// docs/formats.md has the format.
void append_unwinding_note(std::string& bytes, const Stack& stack);
/// Adds the frames at the end of the sample's chain, as unwinding had found them. Throws CorruptInput.
void add_noted_frames(const Sample& sample, const AddressSpace& space, std::size_t max_frames, SiteCache& sites,
                      Stack& stack);

}  // namespace perfsym::core
