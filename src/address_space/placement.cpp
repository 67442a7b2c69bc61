#include "address_space/placement.h"

#include <sys/mman.h>

#include <map>
#include <set>

namespace perfsym::core {
namespace {

struct Possibility {
  Placement placement;
  int fit;  ///< How well the permissions agree.
  std::uint64_t shared_bytes;
};

std::vector<Possibility> possibilities_for(const Mapping& mapping) {
  const ElfFile* file =
      mapping.image->kind() == Image::Kind::file && mapping.protection != 0 ? mapping.image->binary() : nullptr;
  std::vector<Possibility> found;
  const std::uint64_t end = saturating_add(mapping.offset.value, mapping.end - mapping.start);
  for (std::size_t index = 0; file != nullptr && index < file->segments().size(); ++index) {
    const Segment& segment = file->segments()[index];
    const std::uint64_t from = std::max(mapping.offset.value, segment.offset.value);
    const std::uint64_t to = std::min(end, saturating_add(segment.offset.value, segment.file_size));
    if (segment.type != PT_LOAD || from >= to) continue;
    const bool same_execution = segment.is_executable() == ((mapping.protection & PROT_EXEC) != 0);
    const bool same_writing = ((segment.flags & PF_W) != 0) == ((mapping.protection & PROT_WRITE) != 0);
    const std::uint64_t bias =
        mapping.start.value - mapping.offset.value + segment.offset.value - segment.address.value;
    found.push_back({{index, bias}, (same_execution ? 2 : 0) + (same_writing ? 1 : 0), to - from});
  }
  return found;
}

}  // namespace

std::vector<std::optional<Placement>> placements_of(std::span<const Mapping> mappings) {
  std::map<std::pair<const Image*, std::uint64_t>, std::size_t> votes;
  for (const Mapping& mapping : mappings) {
    std::set<std::uint64_t> biases;
    for (const Possibility& possibility : possibilities_for(mapping)) biases.insert(possibility.placement.bias);
    for (const std::uint64_t bias : biases) ++votes[{mapping.image, bias}];
  }
  std::vector<std::optional<Placement>> placements;
  for (const Mapping& mapping : mappings) {
    const std::vector<Possibility> found = possibilities_for(mapping);
    const auto best = std::ranges::max_element(found, {}, [&](const Possibility& one) {
      return std::tuple(votes[{mapping.image, one.placement.bias}], one.fit, one.shared_bytes);
    });
    placements.push_back(best == found.end() ? std::nullopt : std::optional(best->placement));
  }
  return placements;
}

}  // namespace perfsym::core
