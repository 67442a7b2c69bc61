#include "address_space/address_space.h"

#include <atomic>

namespace perfsym::core {

void AddressSpace::map(const Mapping& mapping) {
  mapped_.insert(mapping);
  if (mapping.image->kind() == Image::Kind::file && !placed_code_.empty())
    placed_code_.erase(mapping.start, mapping.end);
  if (mapping.image->kind() == Image::Kind::kernel) {
    constexpr std::uint64_t kLargestKernel = std::uint64_t{256} << 20U;
    Mapping wider = mapping;
    wider.end = {saturating_add(mapping.end.value, kLargestKernel)};
    past_kernel_text_ = std::make_shared<const Mapping>(wider);
  }
  note_change();
}

/// perf maps the kernel up to _etext. Its start-up code lies behind that, and is on the first CPU's idle stack for
/// good.
const Mapping* AddressSpace::find_past_kernel_text(RuntimeAddress address) const {
  const Mapping& kernel = *past_kernel_text_;
  const auto listed = address >= kernel.start && address < kernel.end
                          ? kernel.image->address_of(kernel.offset_of(address))
                          : std::nullopt;
  const Symbol* symbol = listed ? kernel.image->symbol_at(*listed) : nullptr;
  // Markers such as _etext have no code, but reach up to the next symbol.
  const bool is_marker = symbol != nullptr && symbol->name.starts_with('_') &&
                         (symbol->name.ends_with("text") || symbol->name.ends_with("_end"));
  return symbol != nullptr && !symbol->is_data && !is_marker ? &kernel : nullptr;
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
