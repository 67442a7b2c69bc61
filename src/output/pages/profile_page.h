#pragma once

#include <string>

#include "output/json_object.h"
#include "output/pages/page_tables.h"
#include "query/table.h"

namespace perfsym::core {

/// What the explorer has beyond a flame graph.
struct Exploration {
  /// Where source, instructions and the patterns of what was removed go.
  enum class Code : std::uint8_t { nowhere, beside, inside };
  using Options = std::vector<std::pair<std::string, std::string>>;

  Options options;   ///< Those that another command needs for the same samples.
  Options removals;  ///< The transforms that have been applied.
  bool folds_recursion = false;
  std::function<Table()> make_findings;  ///< The causes of `doctor`. It may read the stacks, but not the timeline.

  Code code = Code::nowhere;
  std::string code_file;  ///< Its name, if it lies beside.
};

struct ProfilePage {
  std::string title;
  std::vector<EventId> events;  ///< The first is shown first.
  Weight weight = Weight::period;
  std::vector<std::string> warnings;
  std::vector<double> sides;  ///< For a comparison of the recordings 0 and 1: what their weights are multiplied by.
  bool normalizes = false;
  std::optional<Exploration> exploration;  ///< It needs the profile's timeline.
};

struct WrittenPage {
  std::string html;
  std::string code_file;         ///< The content of that.
  std::size_t source_files = 0;  ///< Those that either holds lines of.
  bool is_thinned = false;
};

WrittenPage profile_page(Profile& profile, const ProfilePage& page, unsigned jobs);

}  // namespace perfsym::core
