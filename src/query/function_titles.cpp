#include "query/function_titles.h"

#include <fmt/format.h>

#include <set>

namespace perfsym::core {
namespace {

bool has_several_builds(const Profile& profile) {
  HashMap<std::string_view, const Image*> images;
  return profile.recordings.size() > 1 && std::ranges::any_of(profile.places, [&](const Profile::Place& place) {
           const Image* image = place.location == nullptr ? nullptr : place.location->image;
           if (image == nullptr || image->kind() != Image::Kind::file) return false;
           const Image* first = images.try_emplace(image->name(), image).first->second;
           return first != image && first->build_id() != image->build_id();
         });
}

}  // namespace

FunctionTitles::FunctionTitles(const Profile& profile, Symbolizer& symbolizer, bool ignores_binaries)
    : ignores_binaries_(ignores_binaries), spans_builds_(ignores_binaries || has_several_builds(profile)) {
  HashMap<Key, bool> seen;
  for (const Profile::Place& place : profile.places) {
    for (const SourceFrame& frame : place.frames()) {
      if (frame.name.empty() || !seen.try_emplace(key_of(place, frame)).second) continue;
      note_enclosing_function(place, frame, symbolizer);
      titles_[name_of(place, frame)].try_emplace(clues_of(place, frame));
    }
  }
  boost::unordered::erase_if(titles_, [](const auto& entry) { return entry.second.size() < 2; });
  for (auto& [name, titles] : titles_) entitle(name.first, titles);
}

std::string_view FunctionTitles::of(const Profile::Place& place, const SourceFrame& frame) const {
  if (titles_.empty() || frame.name.empty()) return {};
  const auto alike = titles_.find(name_of(place, frame));
  return alike == titles_.end() ? std::string_view() : alike->second.at(clues_of(place, frame));
}

FunctionTitles::Name FunctionTitles::name_of(const Profile::Place& place, const SourceFrame& frame) const {
  return {frame.name, ignores_binaries_ ? "" : place.location->image->name()};
}

void FunctionTitles::note_enclosing_function(const Profile::Place& place, const SourceFrame& frame,
                                             Symbolizer& symbolizer) {
  const Resolution& resolution = *place.resolution;
  if (!may_be_lambda(frame) || !resolution.address) return;
  if (const DebugInfo* debug = symbolizer.debug_info(*place.location->image))
    enclosing_functions_[{place.location, frame.depth}] =
        symbolizer.readable(debug->enclosing_function(*resolution.address, frame.depth));
}

FunctionTitles::Clues FunctionTitles::clues_of(const Profile::Place& place, const SourceFrame& frame) const {
  const Resolution& resolution = *place.resolution;
  const Image& image = *place.location->image;
  Clues clues{.stored_name = frame.stored_name, .line = frame.declaration_line};
  if (const auto outer = enclosing_functions_.find({place.location, frame.depth}); outer != enclosing_functions_.end())
    clues.enclosing_function = outer->second;
  // A JIT compiles one function many times, and a PLT has several entries for one.
  const bool has_one_place = image.kind() != Image::Kind::generated && !frame.name.ends_with("@plt");
  if (clues.line == 0 && !frame.is_inlined && resolution.symbol != nullptr && has_one_place && !spans_builds_ &&
      frame.name == frame.stored_name && frame.name == resolution.symbol->name &&
      resolution.symbol->binding == Binding::local)
    clues.address = resolution.symbol->start.value;
  return clues;
}

void FunctionTitles::entitle(std::string_view name, Titles& titles) const {
  std::map<std::uint32_t, std::string> signatures;  // by line
  for (auto& [clues, title] : titles) {
    if (!clues.enclosing_function.empty()) {
      title = fmt::format("{} in {}", name, clues.enclosing_function);
    } else if (clues.stored_name != name) {
      title = readable_name(clues.stored_name, NameStyle::with_parameters);
      title.resize(std::min({title.size(), title.find(" [clone "), title.find(" (.")}));
      if (clues.line != 0) signatures.try_emplace(clues.line, title);
    }
  }
  std::map<std::string, std::set<std::pair<std::uint32_t, std::uint64_t>>> places;
  for (auto& [clues, title] : titles) {
    // Where a static function is inlined, gcc does not give its parameters.
    if (title.empty()) title = signatures.contains(clues.line) ? signatures[clues.line] : name;
    auto& known = places[title];
    if (!spans_builds_ && (clues.line != 0 || clues.address != 0)) known.emplace(clues.line, clues.address);
  }
  for (auto& [clues, title] : titles) {
    const bool needs_place = places.at(title).size() > 1;
    if (places.size() == 1) title = needs_place ? name : "";
    if (needs_place && clues.line != 0) title += fmt::format(", line {}", clues.line);
    if (needs_place && clues.address != 0) title += fmt::format(" at {:#x}", clues.address);
  }
}

}  // namespace perfsym::core
