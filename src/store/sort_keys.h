#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/one_of.h"

namespace perfsym::core {

/// One thing by which the rows of a ranking differ.
struct SortKey {
  enum class Kind : std::uint8_t {
    function,
    line,
    file,
    binary,
    thread,
    process,
    comm,
    event,
    recording,
    host,
    state,
    cpu,
    time,
    field,
    branch,
    data,
    wait
  };

  [[nodiscard]] bool is_of_frame() const {
    return is_one_of(kind, Kind::function, Kind::line, Kind::file, Kind::binary);
  }
  /// Whether each sample has its own, which is in its tag.
  [[nodiscard]] bool is_tagged() const {
    return is_one_of(kind, Kind::cpu, Kind::time, Kind::field, Kind::branch, Kind::data, Kind::wait);
  }

  Kind kind = Kind::function;
  std::string field;
  std::uint64_t step = 0;  ///< Of time, in nanoseconds.
};

/// One value in each row. A key that is not of a frame has one or more.
struct Facet {
  std::string name;  ///< As programs see it.
  std::string heading;
  SortKey::Kind kind;
};

struct SortKeys {
  static constexpr std::string_view kNames =
      "function|line|file|binary|thread|process|comm|event|recording|host|state|cpu|time|field|branch|data|wait";

  /// Such as "comm,time:100ms". Throws Error.
  static SortKeys parse(std::string_view list);

  [[nodiscard]] bool has(SortKey::Kind kind) const {
    return std::ranges::find(keys, kind, &SortKey::kind) != keys.end();
  }
  [[nodiscard]] bool looks_at_frames() const { return std::ranges::any_of(keys, &SortKey::is_of_frame); }
  [[nodiscard]] bool needs_lines() const { return has(SortKey::Kind::line) || has(SortKey::Kind::file); }
  [[nodiscard]] bool needs_tags() const { return std::ranges::any_of(keys, &SortKey::is_tagged); }
  [[nodiscard]] bool needs_threads() const { return has(SortKey::Kind::thread) || has(SortKey::Kind::process); }
  [[nodiscard]] bool needs_recordings() const {
    return needs_threads() || has(SortKey::Kind::recording) || has(SortKey::Kind::host);
  }
  /// In the order of the keys; none twice.
  [[nodiscard]] std::vector<Facet> facets() const;

  std::vector<SortKey> keys{SortKey()};
};

}  // namespace perfsym::core
