#include "query/function_titles.h"

#include <fmt/format.h>

#include <set>

namespace perfsym::core {

FunctionTitles::FunctionTitles(std::initializer_list<Source> sources) : spans_builds_(sources.size() > 1) {
  HashMap<Key, bool> seen;
  for (const auto& [profile, symbolizer] : sources) {
    for (const Profile::Place& place : profile->places) {
      for (std::size_t depth = 0; place.location != nullptr && depth < place.resolution->frames.size(); ++depth) {
        if (place.resolution->frames[depth].name.empty() || !seen.try_emplace(key_of(place, depth)).second) continue;
        note_enclosing_function(place, depth, *symbolizer);
        titles_[name_of(place, depth)].try_emplace(clues_of(place, depth));
      }
    }
  }
  boost::unordered::erase_if(titles_, [](const auto& entry) { return entry.second.size() < 2; });
  for (auto& [name, titles] : titles_) entitle(name.first, titles);
}

std::string_view FunctionTitles::of(const Profile::Place& place, std::size_t depth) const {
  if (titles_.empty() || place.resolution->frames[depth].name.empty()) return {};
  const auto alike = titles_.find(name_of(place, depth));
  return alike == titles_.end() ? std::string_view() : alike->second.at(clues_of(place, depth));
}

FunctionTitles::Name FunctionTitles::name_of(const Profile::Place& place, std::size_t depth) const {
  return {place.resolution->frames[depth].name, spans_builds_ ? "" : place.location->image->name()};
}

void FunctionTitles::note_enclosing_function(const Profile::Place& place, std::size_t depth, Symbolizer& symbolizer) {
  const Resolution& resolution = *place.resolution;
  if (!may_be_lambda(resolution.frames[depth]) || !resolution.address) return;
  if (const DebugInfo* debug = symbolizer.debug_info(*place.location->image))
    enclosing_functions_[{place.location, depth}] =
        symbolizer.readable(debug->enclosing_function(*resolution.address, depth));
}

FunctionTitles::Clues FunctionTitles::clues_of(const Profile::Place& place, std::size_t depth) const {
  const Resolution& resolution = *place.resolution;
  const SourceFrame& frame = resolution.frames[depth];
  const Image& image = *place.location->image;
  Clues clues{.stored_name = frame.stored_name, .line = frame.declaration_line};
  if (const auto outer = enclosing_functions_.find({place.location, depth}); outer != enclosing_functions_.end())
    clues.enclosing_function = outer->second;
  // A JIT compiles one function many times, and a PLT has several entries for one.
  const bool has_one_place = image.kind() != Image::Kind::generated && !frame.name.ends_with("@plt");
  if (clues.line == 0 && !frame.is_inlined && resolution.symbol != nullptr && has_one_place && !spans_builds_ &&
      frame.name == frame.stored_name && resolution.symbol->binding == Binding::local)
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
