#include "unwind/stack.h"

#include <array>
#include <utility>

namespace perfsym::core {

std::string_view name_of(FoundBy found_by) {
  constexpr std::array kNames{"sample",        "recorded-chain", "unwind-rule", "frame-pointer",
                              "link-register", "branch-record",  "call-site",   "skid",
                              "link-register", "interpreter",    "stitched",    "tail-call"};
  return kNames.at(static_cast<std::size_t>(found_by));
}

}  // namespace perfsym::core
