#include "address_space/mapping.h"

#include <sys/mman.h>

namespace perfsym::core {

std::string permissions_of(const Mapping& mapping) {
  const auto letter = [&](std::uint32_t bit, char set) { return (mapping.protection & bit) != 0 ? set : '-'; };
  return {letter(PROT_READ, 'r'), letter(PROT_WRITE, 'w'), letter(PROT_EXEC, 'x'), mapping.is_shared ? 's' : 'p'};
}

}  // namespace perfsym::core
