#pragma once

#include <vector>

#include "base/hash_map.h"
#include "base/text_buffer.h"
#include "store/profile.h"

namespace perfsym::core {

inline constexpr std::string_view kFirefoxCategories =
    R"([{"name":"Unknown","color":"grey","subcategories":["Other"]},{"name":"User","color":"yellow","subcategories":["Other"]},)"
    R"({"name":"Kernel","color":"orange","subcategories":["Other"]},{"name":"JIT","color":"green","subcategories":["Other"]},)"
    R"({"name":"Inferred tail call","color":"purple","subcategories":["Other"]}])";

/// The samples of one event in one thread.
struct FirefoxTrack {
  const Profile::Root* root = nullptr;  ///< That of its last sample.
  std::vector<const Profile::Sample*> samples;
  std::string_view process_name;
};

/// What all tracks refer to.
struct FirefoxContext {
  const Profile& profile;
  Rows<NodeId, RootId> roots = profile.root_of_each_node();
  std::vector<std::uint64_t> starts;  ///< Of each recording.
  Rows<BinaryId, std::uint32_t> libraries;
  bool has_several_events = false;
};

/// Adds its object to `json`. Safe on any thread.
void write_firefox_track(const FirefoxContext& context, const FirefoxTrack& track, TextBuffer& json);

}  // namespace perfsym::core
