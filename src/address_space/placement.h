#pragma once

#include <optional>
#include <span>
#include <vector>

#include "address_space/mapping.h"

namespace perfsym::core {

/// Which segment of its file a mapping was made for.
struct Placement {
  std::size_t segment = 0;  ///< Its index among the program headers.
  std::uint64_t bias = 0;   ///< Run-time address minus ELF address.
};

/// One for each mapping; none where there is no file or no segment. This is only for describing whole mappings: an
/// address finds its segment by its own offset. With lld, several segments share a page, so a mapping alone can be of
/// any of them. It gets the bias that most mappings of its file agree on.
std::vector<std::optional<Placement>> placements_of(std::span<const Mapping> mappings);

}  // namespace perfsym::core
