#pragma once

#include "code/tail_call_paths.h"
#include "image/image_catalog.h"
#include "symbols/symbolizer.h"
#include "unwind/rule_book.h"

namespace perfsym::core {

/// What is learned about code, with or without a recording.
struct CodeKnowledge {
  explicit CodeKnowledge(SearchOptions search = {}, SymbolOptions symbols = {})
      : finder(std::move(search), diagnostics),
        catalog(finder),
        symbolizer(finder, std::move(symbols),
                   [this](const Image& image, ElfAddress address) { return rules.extent_at(image, address); }) {}

  Diagnostics diagnostics;
  FileFinder finder;
  ImageCatalog catalog;
  LocationTable locations;
  RuleBook rules;
  Symbolizer symbolizer;
  TailCallPaths tail_calls{symbolizer};
};

}  // namespace perfsym::core
