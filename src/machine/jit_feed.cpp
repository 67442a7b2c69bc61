#include "machine/jit_feed.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include <ctime>

#include "base/text.h"

namespace perfsym::core {

bool JitFeed::is_announcement(const MmapRecord& mmap) {
  const std::string_view name = base_name(mmap.path);
  return name.starts_with("jit-") && name.ends_with(".dump");
}

JitFeed::JitFeed(ReplayContext& context, const Jitdump& dump, std::string_view path)
    : context_(context), dump_(dump), path_(path), images_(dump.code.size()) {
  const auto is_monotonic = [](const Event& event) {
    return event.has(abi::AttrFlag::use_clock_id) && event.clock_id == CLOCK_MONOTONIC;
  };
  shares_clock_ = dump.times_are_ticks ? context.metadata.time_conversion.has_value()
                                       : std::ranges::any_of(context.metadata.events.all(), is_monotonic);
  if (!shares_clock_) {
    context.catalog.finder().diagnostics().warn(
        fmt::format("{}: its clock is not the recording's, so where an address was used again the later code is shown; "
                    "record with -k mono",
                    path));
  }
}

std::uint64_t JitFeed::due_time() const {
  if (!shares_clock_) return 0;
  const std::uint64_t time = dump_.arrivals[next_].time;
  const auto& conversion = context_.metadata.time_conversion;
  return dump_.times_are_ticks && conversion ? conversion->nanoseconds(time) : time;
}

void JitFeed::advance(std::uint64_t time, Change owner, AddressSpace& space) {
  for (; is_due(time); ++next_) {
    const Jitdump::Arrival& arrival = dump_.arrivals[next_];
    const JitCode& code = dump_.code[arrival.code];
    const Image*& image = images_[arrival.code];
    if (image == nullptr) image = &context_.catalog.add(std::make_unique<JitImage>(path_, dump_, code));
    const auto apply = [&](Change::Kind kind, RuntimeAddress start) {
      owner.kind = kind;
      owner.time = due_time();
      owner.mapping = {
          start, {saturating_add(start.value, code.symbol.size)}, {0}, image, code.symbol.name, PROT_READ | PROT_EXEC};
      context_.changes.apply(owner, space);
    };
    if (arrival.moved_from && shares_clock_) apply(Change::Kind::code_removed, *arrival.moved_from);
    apply(Change::Kind::code_placed, arrival.address);
  }
}

}  // namespace perfsym::core
