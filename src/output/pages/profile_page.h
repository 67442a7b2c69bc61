#pragma once

#include <string>

#include "code/code_knowledge.h"
#include "output/json_object.h"
#include "output/pages/page_tables.h"
#include "symbols/source_files.h"

namespace perfsym::core {

/// What the explorer has beyond a flame graph.
struct Exploration {
  std::vector<std::pair<std::string, std::string>> options;  ///< Those that another command needs for the same samples.
  std::vector<PageRule> transforms;
  std::optional<SourceMap> source_map;                     ///< None leaves the text of source files out.
  std::function<std::vector<JsonObject>()> make_findings;  ///< It may read the stacks, but not the timeline.
};

struct ProfilePage {
  std::string title;
  std::vector<const Event*> events;  ///< The first is shown first.
  Weight weight = Weight::period;
  std::vector<std::string> warnings;
  std::vector<double> sides;  ///< For a comparison of the recordings 0 and 1: what their weights are multiplied by.
  bool normalizes = false;
  std::optional<Exploration> exploration;  ///< It needs the profile's timeline.
};

struct WrittenPage {
  std::string html;
  std::size_t source_files = 0;  ///< Those that it holds lines of.
  bool is_thinned = false;
};

WrittenPage profile_page(Profile& profile, const ProfilePage& page, CodeKnowledge& code, unsigned jobs);

}  // namespace perfsym::core
