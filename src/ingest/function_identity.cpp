#include "ingest/function_identity.h"

#include <fmt/format.h>

#include <deque>
#include <filesystem>
#include <map>

#include "base/parallel.h"
#include "base/text.h"
#include "elf/elf_symbols.h"

namespace perfsym::core {
namespace {

struct Namesake : DefinitionOrigin {
  std::string title;
  std::string file;
  std::uint32_t line = 0;
};
using Namesakes = std::vector<Namesake*>;

template <class Key>
std::vector<Namesakes> split_by(const Namesakes& all, Key key) {
  std::map<std::decay_t<std::invoke_result_t<Key, const Namesake&>>, Namesakes> parts;
  for (Namesake* one : all) parts[std::invoke(key, *one)].push_back(one);
  std::vector<Namesakes> split;
  for (auto& [ignored, part] : parts) split.push_back(std::move(part));
  return split;
}

template <class Key>
bool differ_in(const Namesakes& all, Key key) {
  return std::ranges::any_of(
      all, [&](const Namesake* one) { return std::invoke(key, *one) != std::invoke(key, *all.front()); });
}

/// Each piece of generated code may be an image of its own.
std::vector<Namesakes> by_image(const Namesakes& all) {
  return split_by(all, [](const Namesake& one) {
    return one.image().kind() == Image::Kind::generated ? UINT32_MAX : one.image().id();
  });
}

/// Whether two of one image have different values, neither of which is empty.
template <class Key>
bool clash_in(const Namesakes& all, Key key) {
  Namesakes known = all;
  using Value = std::decay_t<std::invoke_result_t<Key, const Namesake&>>;
  std::erase_if(known, [&](const Namesake* one) { return std::invoke(key, *one) == Value(); });
  return std::ranges::any_of(by_image(known), [&](const Namesakes& some) { return differ_in(some, key); });
}

std::string_view last_parts_of(std::string_view path, std::size_t count) {
  std::size_t start = path.size();
  for (; count > 0 && start != 0 && start != std::string_view::npos; --count) start = path.rfind('/', start - 1);
  return path.empty() ? path : path.substr(start + 1);
}

class Titler {
 public:
  Titler(Symbolizer& symbolizer, bool may_span_builds) : symbolizer_(symbolizer), may_span_builds_(may_span_builds) {}

  /// All have one name.
  void entitle(const Namesakes& all) {
    for (Namesake* one : all) one->title = one->frame->title;
    const auto is_of_script = [](const Namesake& one) { return one.image().first_line() != 0; };
    if (differ_in(all, is_of_script)) {
      for (const Namesakes& some : split_by(all, is_of_script)) entitle(some);
      return;
    }
    if (is_of_script(*all.front()) || !source_in_name(original_function(all.front()->frame->name)).file.empty())
      return add_sources_in_names(all);
    add_signatures(all);
    for (const Namesakes& alike : split_by(all, &Namesake::title)) {
      const bool spans_builds =
          may_span_builds_ && differ_in(alike, [](const Namesake& one) { return one.image().build_id(); });
      const bool lines_differ = clash_in(alike, [](const Namesake& one) { return one.frame->declaration_line; });
      // Reading line tables takes long, so files are looked up only where nothing else can decide.
      if (has_twins(alike) || (spans_builds && lines_differ)) add_files(alike);
      if (spans_builds) continue;
      for (const Namesakes& of_file : split_by(alike, &Namesake::title)) add_places(of_file);
    }
  }

 private:
  void add_sources_in_names(const Namesakes& all) const {
    for (Namesake* one : all) {
      const SourceInName parts = source_in_name(original_function(one->frame->name));
      std::tie(one->file, one->line) = std::tie(parts.file, parts.line);
      if (const Image& image = one->image(); image.first_line() != 0)
        std::tie(one->file, one->line) = std::pair(image.name(), image.first_line());
    }
    if (may_span_builds_) return;
    add_endings(all);
    for (const Namesakes& of_file : split_by(all, &Namesake::title)) {
      if (!clash_in(of_file, &Namesake::line)) continue;
      for (Namesake* one : of_file) one->title += fmt::format(" (line {})", one->line);
    }
  }

  void add_signatures(const Namesakes& all) {
    const std::string_view name = all.front()->frame->title;
    const bool may_be_lambda = name.starts_with("operator()");  // gcc calls an inlined one no more than that
    if (!may_be_lambda && !differ_in(all, [](const Namesake& one) { return one.frame->stored_name; })) return;
    std::map<std::uint32_t, std::set<std::string>> by_line;
    for (Namesake* one : all) {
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
    for (Namesake* one : all) {
      if (one->title == name && by_line.contains(one->frame->declaration_line))
        one->title = *by_line[one->frame->declaration_line].begin();
    }
    if (differ_in(all, &Namesake::title)) return;
    for (Namesake* one : all) one->title = name;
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
    return std::ranges::any_of(all, [&](const Namesake* one) {
      const std::uint32_t line = one->frame->declaration_line;
      const bool counts = is_local_symbol(*one) || is_bare_copy(*one);
      return counts && !seen.emplace(&one->image(), is_bare_copy(*one) ? "" : one->symbol()->name, line).second;
    });
  }

  /// A JIT compiles one function many times, and a PLT has several entries for one.
  static bool is_local_symbol(const Namesake& one) {
    return one.symbol() != nullptr && one.image().kind() != Image::Kind::generated &&
           !one.frame->name.ends_with("@plt") && !is_clone_of_global(one.symbol()->name) &&
           (one.symbol()->binding == Binding::local || one.image().is_in_kernel());
  }
  static bool is_bare_copy(const Namesake& one) {
    return one.frame->is_inlined && one.frame->declaration_line == 0 && one.frame->declaration != 0;
  }

  void locate(Namesake& one) {
    // Whoever has switched both off does not want to wait for debug information.
    const bool may_read = symbolizer_.options().inlines || symbolizer_.options().lines;
    const DebugInfo* debug = may_read ? symbolizer_.debug_info(one.image()) : nullptr;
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

  void add_files(const Namesakes& all) {
    for (Namesake* one : all) locate(*one);
    add_endings(all);
  }

  /// The end of a path is the same in another build folder.
  static void add_endings(const Namesakes& all) {
    if (!clash_in(all, &Namesake::file)) return;
    std::size_t count = 1;
    const auto ending = [&](const Namesake& one) { return last_parts_of(one.file, count); };
    const auto is_ambiguous = [](const Namesakes& some) { return clash_in(some, &Namesake::file); };
    constexpr std::size_t kMostParts = 16;
    while (count < kMostParts && std::ranges::any_of(split_by(all, ending), is_ambiguous)) ++count;
    for (Namesake* one : all) {
      if (!one->file.empty()) one->title += fmt::format(" in {}", ending(*one));
    }
  }

  static void add_places(const Namesakes& all) {
    const bool needs_lines = clash_in(all, [](const Namesake& one) { return one.frame->declaration_line; });
    for (const Namesakes& some : by_image(all)) {
      Namesakes copies;
      Namesakes symbols;
      for (Namesake* one : some) {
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
    std::ranges::sort(copies, {}, [](const Namesake* one) { return std::pair(one->line, one->frame->declaration); });
    std::vector<Namesakes> functions;
    std::set<std::uint64_t> units;
    for (Namesake* one : copies) {
      const std::uint64_t unit = DebugInfo::unit_of(one->frame->declaration);
      if (functions.empty() || (!units.insert(unit).second && one->line != functions.back().back()->line)) {
        functions.emplace_back();
        units = {unit};
      }
      functions.back().push_back(one);
    }
    if (functions.size() < 2) return;
    for (const Namesakes& function : functions) {
      for (Namesake* one : function) one->title += fmt::format(" (near line {})", function.front()->line);
    }
  }

  /// Unlike an address, this stays when a kernel moves, and does not give away where it lies.
  static void add_ordinals(const Namesakes& twins) {
    for (const Namesakes& some : split_by(twins, [](const Namesake& one) { return one.symbol()->name; })) {
      std::vector<ElfAddress> starts;
      for (const Symbol& symbol : some.front()->image().symbols()) {
        if (symbol.name == some.front()->symbol()->name) starts.push_back(symbol.start);
      }
      std::ranges::sort(starts);
      for (Namesake* one : some)
        one->title += fmt::format(" #{}", std::ranges::upper_bound(starts, one->symbol()->start) - starts.begin());
    }
  }

  Symbolizer& symbolizer_;
  bool may_span_builds_;
  std::map<std::string_view, std::string> signatures_;
  std::map<const Image*, HashMap<std::uint64_t, std::string_view>> symbol_files_;
};

}  // namespace

std::vector<std::string_view> function_titles(std::span<const DefinitionOrigin> origins, Symbolizer& symbolizer,
                                              bool may_span_builds) {
  std::vector<std::string_view> titles;
  HashMap<const char*, std::vector<std::size_t>> by_name;
  for (const DefinitionOrigin& origin : origins) {
    if (!origin.frame->name.empty()) by_name[origin.frame->title.data()].push_back(titles.size());
    titles.push_back(origin.frame->title);
  }
  std::vector<const std::vector<std::size_t>*> groups;
  for (const auto& [name, members] : by_name) {
    if (members.size() > 1) groups.push_back(&members);
  }
  constexpr std::size_t kGroupsForThread = 256;
  const auto jobs = std::min<std::size_t>(symbolizer.options().jobs, groups.size() / kGroupsForThread + 1);
  std::atomic<std::size_t> next = 0;
  run_on_threads(static_cast<unsigned>(jobs), [&](unsigned /*thread*/) {
    Titler titler(symbolizer, may_span_builds);
    for (std::size_t group = next++; group < groups.size(); group = next++) {
      const std::vector<std::size_t>& members = *groups[group];
      std::vector<Namesake> drafts(members.size());
      Namesakes all;
      for (const std::size_t member : members) all.push_back(&(drafts[all.size()] = {origins[member]}));
      titler.entitle(all);
      for (std::size_t at = 0; at < members.size(); ++at) {
        if (drafts[at].title != titles[members[at]]) titles[members[at]] = symbolizer.texts()->intern(drafts[at].title);
      }
    }
  });
  return titles;
}

}  // namespace perfsym::core
