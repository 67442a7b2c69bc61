#include "unwind/site_cache.h"

namespace perfsym::core {

[[gnu::noinline]] Site SiteCache::look_up(const AddressSpace& space, bool is_kernel, RuntimeAddress ip, bool is_return_address) {
  is_return_address = is_return_address && ip.value != 0;
  const Location& location = locations_.at(space, is_return_address ? ip - 1 : ip, is_kernel);
  const UnwindRule& rule = rules_.rule(location);
  // Reading code brings its pages into memory, so that is done only where the byte before is no ordinary function.
  const bool is_ordinary = rule.kind == UnwindRule::Kind::offsets && location.image->name() != "[vdso]";
  if (is_return_address && !is_kernel && !is_ordinary) {
    const Location& exact = locations_.at(space, ip, false);
    if (RuleBook::is_signal_trampoline(exact)) return {&exact, &rules_.rule(exact), false};
  }
  return {&location, &rule, is_return_address};
}

}  // namespace perfsym::core
