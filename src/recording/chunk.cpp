#include "recording/chunk.h"

#include <fmt/format.h>

namespace perfsym::core {

std::string Chunk::describe(const std::byte* at) const {
  return fmt::format("byte {}{}", offset + static_cast<std::uint64_t>(at - start), where);
}

}  // namespace perfsym::core
