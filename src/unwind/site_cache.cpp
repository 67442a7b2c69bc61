#include "unwind/site_cache.h"

namespace perfsym::core {

[[gnu::noinline]] SiteCache::Window SiteCache::window_at(const AddressSpace& space, RuntimeAddress address) {
  const Mapping* mapping = space.find(address);
  if (mapping == nullptr) return {space.version(), address, 0, 1, 1};
  const std::uint64_t reach = space.placed_code().empty() ? (1U << 20U) - 1 : (1U << 10U) - 1;
  Mapping part = mapping->part({address.value & ~reach}, {saturating_add(address.value | reach, 1)});
  // Generated code may lie over a part of a mapping, and past the kernel's text each address counts for itself.
  const bool is_whole =
      mapping == space.placed_code().find(address) ||
      (mapping == space.mapped().find(address) && space.placed_code().overlapping(part.start, part.end).empty());
  if (!is_whole) part = mapping->part(address, address + 1);
  return {space.version(), part.start, part.offset.value - part.start.value,
          static_cast<std::uint32_t>(part.end - part.start), mapping->image->id() + 2};
}

[[gnu::noinline]] SiteCache::Entry SiteCache::look_up(const AddressSpace& space, bool is_kernel, RuntimeAddress address,
                                                      bool is_return_address) {
  const Location& location = locations_.at(space, address, is_kernel);
  const UnwindRule& rule = rules_.rule(location);
  // Reading code brings its pages into memory, so that is done only where the byte before is no ordinary function.
  const bool is_ordinary =
      rule.kind == UnwindRule::Kind::offsets && !location.image->is_vdso() && !location.image->is_c_library();
  if (is_return_address && !is_kernel && !is_ordinary && location.image != nullptr) {
    const Location& exact = locations_.at(location.image, location.offset + 1);
    if (location.image->is_bytecode() || RuleBook::is_signal_trampoline(exact))
      return {.location_id = exact.id, .location = &exact, .rule = &rules_.rule(exact)};
    static const UnwindRule kOutermost = UnwindRule::stopping(StackEnd::complete);
    if (rules_.is_fiber_exit(exact)) return {.location_id = exact.id, .location = &exact, .rule = &kOutermost};
  }
  return {.key = is_return_address ? kStepsBack : 0, .location_id = location.id, .location = &location, .rule = &rule};
}

}  // namespace perfsym::core
