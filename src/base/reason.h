#pragma once

#include <cstdint>
#include <string_view>

namespace perfsym::core {

/// Why an address has no name.
enum class Reason : std::uint8_t {
  none,
  no_mapping,
  not_code,
  file_missing,
  file_unreadable,
  build_id_mismatch,
  file_mismatch,
  outside_segments,
  no_symbol,
  no_jit_symbols,
  kernel_not_mapped,
  no_kernel_symbols,
  kallsyms_restricted,
  no_module_symbols,
  module_replaced,
  reused_address,
};

/// The word that programs see, such as "file-missing". It ends in a NUL.
std::string_view name_of(Reason reason);
/// A clause for people.
std::string_view describe(Reason reason);

}  // namespace perfsym::core
