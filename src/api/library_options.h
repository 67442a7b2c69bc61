#pragma once

#include "query/sort_keys.h"
#include "query/stack_edits.h"
#include "session/session.h"

namespace perfsym::core {

struct LibraryOptions {
  /// By the names of `perfsym_options_set`. Throws std::invalid_argument.
  void set(std::string_view name, const std::string& value);

  SessionOptions session;
  StackEdits edits;
  SortKeys keys;
  bool is_strict = false;
};

}  // namespace perfsym::core
