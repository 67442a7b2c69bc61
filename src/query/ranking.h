#pragma once

#include <optional>
#include <string>
#include <vector>

#include "query/function_titles.h"

namespace perfsym::core {

enum class Grouping : std::uint8_t { function, line, file, binary, thread, process };

constexpr bool is_by_task(Grouping grouping) { return grouping == Grouping::thread || grouping == Grouping::process; }

/// What the samples of one group cost. Keys that the grouping does not use are empty.
struct Share {
  [[nodiscard]] const std::string& shown_name() const { return title.empty() ? name : title; }

  std::string name;   ///< Of the function, the thread or the process.
  std::string title;  ///< Only where another function has this name: one that tells them apart.
  std::string_view binary;
  std::string_view file;
  std::uint32_t line = 0;
  std::optional<std::int32_t> pid;
  std::optional<std::int32_t> tid;
  bool is_only_inlined = true;
  Cost self;
  Cost total;  ///< Each stack counts once, however often the group is in it.
};

struct Ranking {
  Cost whole;
  std::vector<Share> shares;  ///< In no order.
};

enum class Relation : std::uint8_t { callers, callees };

/// With `ignores_binaries`, a function is the same in all of them.
Ranking rank(const Profile& profile, const FunctionTitles& titles, const Event* event, Grouping grouping,
             bool ignores_binaries = false);
/// The direct callers or callees of a function, given by name or title. `total` is what runs in the callee of the two
/// or below it, and `self` what runs in it. Stacks in which the function has no such neighbour go to a share named "[no
/// caller]" or "[self]".
Ranking rank_neighbours(const Profile& profile, const FunctionTitles& titles, const Event* event,
                        std::string_view function, Relation relation);

}  // namespace perfsym::core
