#include "store/function_identity.h"

#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <map>

#include "base/text.h"
#include "elf/elf_symbols.h"

namespace perfsym::core {
namespace {

/// The frames of one symbol, or of one unit's inlined copies of a function. They are surely of one function.
struct Definition {
  [[nodiscard]] const Image& image() const { return *place.location->image; }
  [[nodiscard]] const Symbol* symbol() const { return frame->is_inlined ? nullptr : place.resolution->symbol; }
  [[nodiscard]] ElfAddress address() const { return place.resolution->address.value_or(ElfAddress()); }

  Profile::Place place;
  const SourceFrame* frame;
  FileOffset offset;
  std::string title;
  std::string file;
  std::uint32_t line = 0;
  std::string_view new_title;  ///< Empty if that of its frames will do.
};
struct FrameOfDefinition {
  const Definition* definition;
  std::uint32_t place;
  std::uint32_t depth;
};
using Namesakes = std::vector<Definition*>;

template <class Key>
std::vector<Namesakes> split_by(const Namesakes& all, Key key) {
  std::map<std::decay_t<std::invoke_result_t<Key, const Definition&>>, Namesakes> parts;
  for (Definition* one : all) parts[std::invoke(key, *one)].push_back(one);
  std::vector<Namesakes> split;
  for (auto& [ignored, part] : parts) split.push_back(std::move(part));
  return split;
}

template <class Key>
bool differ_in(const Namesakes& all, Key key) {
  return std::ranges::any_of(
      all, [&](const Definition* one) { return std::invoke(key, *one) != std::invoke(key, *all.front()); });
}

std::vector<Namesakes> by_image(const Namesakes& all) {
  return split_by(all, [](const Definition& one) { return one.image().id(); });
}

/// Whether two of one image have different values, neither of which is empty.
template <class Key>
bool clash_in(const Namesakes& all, Key key) {
  Namesakes known = all;
  using Value = std::decay_t<std::invoke_result_t<Key, const Definition&>>;
  std::erase_if(known, [&](const Definition* one) { return std::invoke(key, *one) == Value(); });
  return std::ranges::any_of(by_image(known), [&](const Namesakes& some) { return differ_in(some, key); });
}

std::string_view last_parts_of(std::string_view path, std::size_t count) {
  std::size_t start = path.size();
  for (; count > 0 && start != 0 && start != std::string_view::npos; --count) start = path.rfind('/', start - 1);
  return path.substr(start + 1);
}

class Titler {
 public:
  Titler(Symbolizer& symbolizer, bool may_span_builds) : symbolizer_(symbolizer), may_span_builds_(may_span_builds) {}

  /// All have one name.
  void entitle(const Namesakes& all) {
    for (Definition* one : all) one->title = one->frame->title;
    add_signatures(all);
    for (const Namesakes& alike : split_by(all, &Definition::title)) {
      const bool spans_builds =
          may_span_builds_ && differ_in(alike, [](const Definition& one) { return one.image().build_id(); });
      const bool lines_differ = clash_in(alike, [](const Definition& one) { return one.frame->declaration_line; });
      // Reading line tables takes long, so files are looked up only where nothing else can decide.
      if (has_twins(alike) || (spans_builds && lines_differ)) add_files(alike);
      if (spans_builds) continue;
      for (const Namesakes& of_file : split_by(alike, &Definition::title)) add_places(of_file);
    }
  }

 private:
  void add_signatures(const Namesakes& all) {
    const std::string_view name = all.front()->frame->title;
    const bool may_be_lambda = name.starts_with("operator()");  // gcc calls an inlined one no more than that
    if (!may_be_lambda && !differ_in(all, [](const Definition& one) { return one.frame->stored_name; })) return;
    std::map<std::uint32_t, std::set<std::string>> by_line;
    for (Definition* one : all) {
      const SourceFrame& frame = *one->frame;
      if (frame.stored_name != frame.name && one->image().kind() != Image::Kind::generated) {
        one->title = signature_of(frame.stored_name);
        if (frame.declaration_line != 0) by_line[frame.declaration_line].insert(one->title);
      } else if (const DebugInfo* debug = may_be_lambda ? symbolizer_.debug_info(one->image()) : nullptr) {
        const std::string_view outer = symbolizer_.readable(debug->enclosing_function(one->address(), frame.depth));
        if (!outer.empty()) one->title += fmt::format(" in {}", outer);
      }
    }
    // Where a static function is inlined, gcc does not give its parameters.
    for (Definition* one : all) {
      if (one->title == name && by_line.contains(one->frame->declaration_line))
        one->title = *by_line[one->frame->declaration_line].begin();
    }
    if (differ_in(all, &Definition::title)) return;
    for (Definition* one : all) one->title = name;
  }

  const std::string& signature_of(std::string_view stored_name) {
    const auto [known, is_new] = signatures_.try_emplace(stored_name);
    if (!is_new) return known->second;
    std::string text = readable_name(stored_name, NameStyle::with_parameters);
    text.resize(std::min({text.size(), text.find(" [clone "), text.find(" (.")}));
    return known->second = lasting_name(text, stored_name);
  }

  /// Whether one image has several definitions that their names and lines do not tell apart. A header's function has
  /// one in each unit that inlines it, so those count only if they have no line.
  static bool has_twins(const Namesakes& all) {
    std::set<std::tuple<const Image*, std::string_view, std::uint32_t>> seen;
    return std::ranges::any_of(all, [&](const Definition* one) {
      const std::uint32_t line = one->frame->declaration_line;
      const bool counts = is_local_symbol(*one) || is_bare_copy(*one);
      return counts && !seen.emplace(&one->image(), is_bare_copy(*one) ? "" : one->symbol()->name, line).second;
    });
  }

  /// A JIT compiles one function many times, and a PLT has several entries for one.
  static bool is_local_symbol(const Definition& one) {
    return one.symbol() != nullptr && one.image().kind() != Image::Kind::generated &&
           !one.frame->name.ends_with("@plt") &&
           (one.symbol()->binding == Binding::local || one.image().is_in_kernel());
  }
  static bool is_bare_copy(const Definition& one) {
    return one.frame->is_inlined && one.frame->declaration_line == 0 && one.frame->declaration != 0;
  }

  void locate(Definition& one) {
    const DebugInfo* debug = symbolizer_.debug_info(one.image());
    if (debug != nullptr) one.file = debug->declaration_file(one.address(), one.frame->depth);
    if (debug != nullptr && one.file.empty()) {
      const std::vector<DebugInfo::Frame> frames = debug->frames_at(one.address(), true);
      if (const std::size_t depth = one.frame->depth; depth < frames.size())
        std::tie(one.file, one.line) = std::tie(frames[depth].file, frames[depth].line);
    }
    if (one.file.empty() && one.symbol() != nullptr) {
      const auto [known, is_new] = symbol_files_.try_emplace(&one.image());
      if (is_new) known->second = source_files_of_symbols(std::array{one.image().binary(), one.image().debug_file()});
      one.file = known->second[one.symbol()->start.value];
    }
    one.file = std::filesystem::path(one.file).lexically_normal();
  }

  /// The end of a path is the same in another build folder.
  void add_files(const Namesakes& all) {
    for (Definition* one : all) locate(*one);
    if (!clash_in(all, &Definition::file)) return;
    std::size_t count = 1;
    const auto ending = [&](const Definition& one) { return last_parts_of(one.file, count); };
    const auto is_ambiguous = [](const Namesakes& some) { return clash_in(some, &Definition::file); };
    constexpr std::size_t kMostParts = 16;
    while (count < kMostParts && std::ranges::any_of(split_by(all, ending), is_ambiguous)) ++count;
    for (Definition* one : all) {
      if (!one->file.empty()) one->title += fmt::format(" in {}", ending(*one));
    }
  }

  static void add_places(const Namesakes& all) {
    const bool needs_lines = clash_in(all, [](const Definition& one) { return one.frame->declaration_line; });
    for (const Namesakes& some : by_image(all)) {
      Namesakes copies;
      Namesakes symbols;
      for (Definition* one : some) {
        if (one->frame->declaration_line != 0 && needs_lines)
          one->title += fmt::format(" (line {})", one->frame->declaration_line);
        if (is_bare_copy(*one) && one->line != 0) copies.push_back(one);
        if (is_local_symbol(*one) && one->frame->declaration_line == 0 && one->line == 0) symbols.push_back(one);
      }
      add_nearby_lines(copies);
      if (has_twins(symbols)) add_ordinals(symbols);
    }
  }

  /// Two definitions in one unit are of two functions, unless they are one template's. Others join their neighbours.
  static void add_nearby_lines(Namesakes& copies) {
    std::ranges::sort(copies, {}, [](const Definition* one) { return std::pair(one->line, one->frame->declaration); });
    std::vector<Namesakes> functions;
    std::set<std::uint64_t> units;
    for (Definition* one : copies) {
      const std::uint64_t unit = DebugInfo::unit_of(one->frame->declaration);
      if (functions.empty() || (!units.insert(unit).second && one->line != functions.back().back()->line)) {
        functions.emplace_back();
        units = {unit};
      }
      functions.back().push_back(one);
    }
    if (functions.size() < 2) return;
    for (const Namesakes& function : functions) {
      for (Definition* one : function) one->title += fmt::format(" (near line {})", function.front()->line);
    }
  }

  /// Unlike an address, this stays when a kernel moves, and does not give away where it lies.
  static void add_ordinals(const Namesakes& twins) {
    for (const Namesakes& some : split_by(twins, [](const Definition& one) { return one.symbol()->name; })) {
      std::vector<ElfAddress> starts;
      for (const Symbol& symbol : some.front()->image().symbols()) {
        if (symbol.name == some.front()->symbol()->name) starts.push_back(symbol.start);
      }
      std::ranges::sort(starts);
      for (Definition* one : some)
        one->title += fmt::format(" #{}", std::ranges::upper_bound(starts, one->symbol()->start) - starts.begin());
    }
  }

  Symbolizer& symbolizer_;
  bool may_span_builds_;
  std::map<std::string_view, std::string> signatures_;
  std::map<const Image*, HashMap<std::uint64_t, std::string_view>> symbol_files_;
};

/// A file is the same in any folder, unless one recording has two of its name.
void identify_binaries(Profile& profile, const std::set<const Image*>& images) {
  std::map<std::string_view, std::set<std::string_view>> paths;
  for (const Image* image : images) paths[base_name(image->name())].insert(image->name());
  for (const Image* image : images) {
    const std::string_view name = base_name(image->name());
    const bool needs_path = profile.recordings.size() == 1 && paths[name].size() > 1;
    // Generated code goes by a file with the pid in its name.
    profile.binary_names[image] =
        image->kind() == Image::Kind::generated ? "[generated code]" : (needs_path ? image->name() : name);
  }
}

}  // namespace

void identify_functions(Profile& profile, Symbolizer& symbolizer) {
  HashMap<std::tuple<const Image*, const char*, const Symbol*, std::uint64_t>, Definition*> known;
  std::deque<Definition> definitions;
  std::vector<FrameOfDefinition> frames;
  HashMap<const char*, Namesakes> by_name;
  std::set<const Image*> images;
  for (std::uint32_t index = 0; index < profile.places.size(); ++index) {
    profile.prefetch_places_after(index);
    const Profile::Place& place = profile.places[index];
    for (const SourceFrame& frame : place.frames()) {
      const Image* image = place.location->image;
      Definition*& definition = known[{image, frame.stored_name.data(),
                                       frame.is_inlined ? nullptr : place.resolution->symbol, frame.declaration}];
      if (definition == nullptr) {
        definition = &definitions.emplace_back(Definition{place, &frame, place.location->offset});
        if (!frame.name.empty()) by_name[frame.title.data()].push_back(definition);
        if (image != nullptr) images.insert(image);
      } else if (place.location->offset < definition->offset) {
        // Places come in any order, on which nothing may depend.
        *definition = {place, &frame, place.location->offset};
      }
      frames.push_back({definition, index, static_cast<std::uint32_t>(&frame - place.frames().data())});
    }
  }
  identify_binaries(profile, images);

  Titler titler(symbolizer, profile.recordings.size() > 1);
  for (const auto& [name, namesakes] : by_name) {
    if (namesakes.size() < 2) continue;
    titler.entitle(namesakes);
    for (Definition* one : namesakes) {
      if (one->title != one->frame->title) one->new_title = symbolizer.intern(one->title);
    }
  }

  // The symbolizer's frames are shared, so a place with a new title gets a copy.
  const auto copies = std::make_shared<std::deque<Resolution>>();
  for (const auto& [definition, index, depth] : frames) {
    if (definition->new_title.empty()) continue;
    const Resolution*& resolution = profile.places[index].resolution;
    if (copies->empty() || resolution != &copies->back()) resolution = &copies->emplace_back(*resolution);
    copies->back().frames[depth].title = definition->new_title;
  }
  profile.held.push_back(copies);
}

}  // namespace perfsym::core
