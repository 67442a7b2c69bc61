#include "address_space/address_space.h"

#include <atomic>

namespace perfsym::core {

void AddressSpace::map(const Mapping& mapping) {
  mapped_.insert(mapping);
  if (mapping.image->kind() == Image::Kind::file && !placed_code_.empty())
    placed_code_.erase(mapping.start, mapping.end);
  note_change();
}

void AddressSpace::complete_with(const UnrecordedCode& code) {
  unrecorded_ = &code;
  note_change();
}

void AddressSpace::place_code(const Mapping& mapping) {
  placed_code_.insert(mapping);
  note_change();
}

void AddressSpace::remove_code(RuntimeAddress start, RuntimeAddress end) {
  placed_code_.erase(start, end);
  note_change();
}

void AddressSpace::note_change() {
  static std::atomic<std::uint64_t> versions{0};
  version_ = versions.fetch_add(1, std::memory_order_relaxed) + 1;
}

}  // namespace perfsym::core
