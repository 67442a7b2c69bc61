#include "ingest/place_table.h"

#include <fmt/format.h>

#include "base/text.h"

namespace perfsym::core {

BinaryId PlaceTable::binary_for(const Location& location) {
  const Image* image = location.image;
  const auto [known, is_new] = binary_ids_.try_emplace({image, location.is_kernel_address}, images.next_id());
  if (!is_new) return known->second;
  images.add(image);
  if (image == nullptr) return tables_.add_binary({.rank = UINT32_MAX, .is_in_kernel = location.is_in_kernel()});
  return tables_.add_binary({.path = image->name(),
                             .rank = image->id(),
                             .is_in_kernel = image->is_in_kernel(),
                             .is_generated = image->kind() == Image::Kind::generated});
}

DefinitionId PlaceTable::definition_for(BinaryId binary, const DefinitionOrigin& origin) {
  const SourceFrame& frame = *origin.frame;
  const Reason reason = origin.resolution->reason_for(frame);
  const auto [known, is_new] = definition_ids_.try_emplace(
      {frame.stored_name.data(), origin.symbol(), frame.declaration, binary, frame.is_inlined, reason},
      origins_.next_id(), origin.location->offset);
  if (auto& [id, lowest] = known->second; !is_new) {
    // Places come in any order, on which nothing may depend.
    if (origin.location->offset < lowest) std::tie(origins_[id], lowest) = std::pair(origin, origin.location->offset);
    return id;
  }
  origins_.add(origin);
  const Symbol* symbol = frame.is_inlined || origin.symbol() != nullptr ? origin.symbol() : origin.resolution->unnamed;
  const Symbol extent = symbol == nullptr ? Symbol() : *symbol;
  return tables_.definitions.add(
      {.binary = binary,
       .name = frame.name,
       .stored_name = frame.stored_name == frame.name ? frame.name : tables_.texts->intern(frame.stored_name),
       .start = extent.start.value,
       .size = extent.size,
       .line = frame.declaration_line,
       .reason = reason,
       .is_inlined = frame.is_inlined,
       .is_thumb = extent.is_thumb});
}

PlaceId PlaceTable::add(const Location& location) {
  const Resolution& resolution = symbolizer_.resolve(location);
  const BinaryId binary = binary_for(location);
  locations.add(&location);
  const auto first = static_cast<std::uint32_t>(tables_.frames.size());
  for (const SourceFrame& frame : resolution.frames) {
    const auto& [file, line, column] = frame.position;
    FileId file_id{};
    if (!file.empty()) {
      const auto [known, is_new] = file_ids_.try_emplace(file.data());
      file_id = is_new ? known->second = tables_.files.add(file) : known->second;
    }
    tables_.frames.push_back(
        {frame.depth, definition_for(binary, {&location, &resolution, &frame}), file_id, line, column});
  }
  return tables_.places.add({location.offset.value, resolution.address.value_or(ElfAddress()).value,
                             tables_.frames.back().definition, first,
                             static_cast<std::uint32_t>(resolution.frames.size()), resolution.address.has_value()});
}

/// A file is the same in any folder, unless one recording has two of its name.
void PlaceTable::identify_binaries() {
  std::map<std::string_view, std::set<std::string_view>> paths;
  for (const CodeTables::Binary& binary : tables_.binaries) paths[binary.identity].insert(binary.path);
  for (CodeTables::Binary& binary : tables_.binaries) {
    if (!binary.is_generated && paths[binary.identity].size() > 1) binary.identity = binary.path;
  }
}

void PlaceTable::identify_functions(bool sees_all, bool may_span_builds) {
  if (sees_all) identified_ = 0;
  if (sees_all && !may_span_builds) identify_binaries();
  const std::vector<std::string_view> titles =
      sees_all ? function_titles(origins_, symbolizer_, may_span_builds) : std::vector<std::string_view>();
  for (; identified_ < origins_.size(); ++identified_) {
    const auto id = static_cast<DefinitionId>(identified_);
    CodeTables::Definition& definition = tables_.definitions[id];
    std::string_view title = sees_all ? titles[identified_] : definition.stored_name;
    if (!sees_all && definition.line != 0)
      title = tables_.texts->intern(fmt::format("{} (line {})", origins_[id].frame->title, definition.line));
    definition.function = tables_.function_for(title, definition.binary);
  }
}

}  // namespace perfsym::core
