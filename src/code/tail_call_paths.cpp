#include "code/tail_call_paths.h"

namespace perfsym::core {
namespace {

/// Stands for a name that several static functions have.
constexpr ElfAddress kAmbiguous{UINT64_MAX};

/// All names, also those that a symbol table hides behind a better one.
HashMap<std::string_view, ElfAddress> read_function_names(const Image& image) {
  HashMap<std::string_view, ElfAddress> names;
  for (const ElfFile* file : {image.binary(), image.debug_file() == image.binary() ? nullptr : image.debug_file()}) {
    const Section* table = file == nullptr ? nullptr : file->section_of_type(SHT_SYMTAB);
    if (file != nullptr && table == nullptr) table = file->section_of_type(SHT_DYNSYM);
    if (table == nullptr) continue;
    for (const ElfSymbol& symbol : file->symbols(*table)) {
      if (symbol.type != STT_FUNC || symbol.section == SHN_UNDEF) continue;
      ElfAddress& known = names.try_emplace(symbol.name, ElfAddress{symbol.value}).first->second;
      if (known.value != symbol.value) known = kAmbiguous;
    }
  }
  return names;
}

}  // namespace

const std::vector<TailCallPaths::Place>& TailCallPaths::between(Place called, Place reached) {
  std::unique_lock lock(mutex_);
  const Lazy<std::vector<Place>>& path = paths_[{called.image, called.address, reached.image, reached.address}];
  lock.unlock();
  return path.get([&] {
    Search search{reached};
    std::optional<Place> first = called;
    constexpr std::string_view kPlt = "@plt";
    if (const Symbol* stub = called.image->symbol_at(called.address); stub != nullptr && stub->name.ends_with(kPlt))
      first = function_named(stub->name.substr(0, stub->name.size() - kPlt.size()), *reached.image, *called.image);
    if (!first || first == reached || !follow(*first, search)) return std::vector<Place>();
    return std::vector<Place>(search.found.rbegin(), search.found.rend());
  });
}

bool TailCallPaths::follow(Place function, Search& search) {
  // A circle of jumps ends here too.
  constexpr unsigned kMostSteps = 64;
  if (function == search.goal) return std::exchange(search.found, search.jumps).empty();
  const DebugInfo* debug = ++search.steps > kMostSteps ? nullptr : symbolizer_.debug_info(*function.image);
  const auto calls = debug == nullptr ? std::nullopt : debug->tail_calls_at(function.address);
  if (!calls) return false;
  for (const dwarf::TailCall& call : *calls) {
    const std::optional<Place> target = call.target_address != 0
                                            ? Place{function.image, {call.target_address}}
                                            : function_named(call.target_name, *function.image, *search.goal.image);
    search.jumps.push_back({function.image, {call.end}});
    if (!target || !follow(*target, search)) return false;
    search.jumps.pop_back();
  }
  return true;
}

std::optional<TailCallPaths::Place> TailCallPaths::function_named(std::string_view name, const Image& image,
                                                                  const Image& other) {
  for (const Image* home : {&image, &other}) {
    const Names& names = names_.get(home->id(), [] { return std::make_unique<Lazy<Names>>(); })->get([&] {
      return read_function_names(*home);
    });
    if (const auto found = names.find(name); found != names.end())
      return found->second == kAmbiguous ? std::nullopt : std::optional(Place{home, found->second});
  }
  return std::nullopt;
}

}  // namespace perfsym::core
