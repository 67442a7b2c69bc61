#pragma once

#include <tuple>

#include "ingest/function_identity.h"
#include "store/code_tables.h"

namespace perfsym::core {

/// Copies what is known of locations into tables, each text once.
class PlaceTable {
 public:
  PlaceTable(Symbolizer& symbolizer, CodeTables& tables) : symbolizer_(symbolizer), tables_(tables) {
    tables.texts = symbolizer.texts();
  }

  PlaceId place_for(const Location& location) {
    if (location.id >= places_.size()) places_.resize(location.id + location.id / 4 + 1, kNoPlace);
    return places_[location.id] != kNoPlace ? places_[location.id] : places_[location.id] = add(location);
  }
  /// For one that has its place.
  [[nodiscard]] PlaceId place_of(std::uint32_t location_id) const { return places_[location_id]; }
  /// Gives the definitions so far their functions. Without `sees_all`, namesakes that others may follow get titles
  /// that are only fit to tell them apart.
  void identify_functions(bool sees_all, bool may_span_builds = false);

  Rows<BinaryId, const Image*> images;
  Rows<PlaceId, const Location*> locations;  ///< Unless edits add places too.

 private:
  using DefinitionKey = std::tuple<const char*, const Symbol*, std::uint64_t, BinaryId, bool, Reason>;
  struct DefinitionHash {
    std::size_t operator()(const DefinitionKey& key) const {
      return reinterpret_cast<std::uintptr_t>(std::get<0>(key)) + (std::get<2>(key) << 20U) +
             index_of(std::get<3>(key));
    }
  };

  PlaceId add(const Location& location);
  BinaryId binary_for(const Location& location);
  DefinitionId definition_for(BinaryId binary, const DefinitionOrigin& origin);
  void identify_binaries();

  Symbolizer& symbolizer_;
  CodeTables& tables_;
  std::vector<PlaceId> places_;  ///< By location.
  Rows<DefinitionId, DefinitionOrigin> origins_;
  std::size_t identified_ = 0;
  HashMap<std::pair<const Image*, bool>, BinaryId> binary_ids_;
  HashMap<DefinitionKey, std::pair<DefinitionId, FileOffset>, DefinitionHash>
      definition_ids_;  ///< With its lowest place.
  HashMap<const char*, FileId> file_ids_;
};

}  // namespace perfsym::core
