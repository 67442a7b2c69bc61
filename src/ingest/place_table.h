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

  PlaceId add(const Location& location);
  /// Gives the definitions so far their functions. Without `sees_all`, namesakes that others may follow get titles
  /// that are only fit to tell them apart.
  void identify_functions(bool sees_all, bool may_span_builds = false);

  Rows<BinaryId, const Image*> images;

 private:
  BinaryId binary_for(const Location& location);
  DefinitionId definition_for(BinaryId binary, const DefinitionOrigin& origin);
  void identify_binaries();

  Symbolizer& symbolizer_;
  CodeTables& tables_;
  Rows<DefinitionId, DefinitionOrigin> origins_;
  std::size_t identified_ = 0;
  HashMap<std::pair<const Image*, bool>, BinaryId> binary_ids_;
  HashMap<std::tuple<BinaryId, const char*, const Symbol*, std::uint64_t, bool, Reason>, DefinitionId> definition_ids_;
  HashMap<const char*, FileId> file_ids_;
};

}  // namespace perfsym::core
