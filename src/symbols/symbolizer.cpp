#include "symbols/symbolizer.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"
#include "base/parallel.h"
#include "base/text.h"
#include "symbols/dwarf_reader.h"

namespace perfsym::core {

namespace {

/// The other sections and the symbol table take about as long as .debug_info alone.
void read_side_by_side(const Image& image, const ElfFile& file, const SymbolOptions& options) {
  const Section* largest = file.section(".debug_info");
  if (largest == nullptr || (largest->flags & SHF_COMPRESSED) == 0) return;
  constexpr std::array kNames{".debug_info",     ".debug_str",     ".debug_abbrev",
                              ".debug_rnglists", ".debug_aranges", ".debug_line"};
  // Namesakes are told apart by their files. A large program has some, and leaves the other threads idle meanwhile.
  const bool reads_lines = options.lines || (options.jobs > 1 && largest->size > 16 * limits::kMebibyte);
  const std::size_t sections = kNames.size() - (reads_lines ? 0 : 1);
  parallel_for(sections + 1, options.jobs, [&](std::size_t index) {
    if (index == sections) {
      static_cast<void>(image.symbols());
      return;
    }
    try {
      static_cast<void>(file.content(kNames[index]));
    } catch (const CorruptInput&) {
      return;  // whoever needs the section reports it
    }
  });
}

/// Whether the debug information is of another function than the symbol, with which it was folded. Then its name goes
/// with its lines and inlined calls. A mere alias, such as the C library's inner name of a function, is no such case.
bool describes_twin(const SourceFrame& described, const Symbol& symbol) {
  const std::string_view name = described.stored_name;
  if (!symbol.has_twin || described.declaration_line == 0 || name.empty()) return false;
  // gcc leaves the mangled names of static functions out.
  if (symbol.name.starts_with("_Z") && !name.starts_with("_Z"))
    return name.find_first_of("<(~ ") == std::string_view::npos && !name.starts_with("operator") &&
           symbol.name.find(name) == std::string_view::npos;
  return leading_underscores(name) == leading_underscores(symbol.name) && split(symbol.name, '.').front() != name;
}

}  // namespace

Symbolizer::Names Symbolizer::names_of(std::string_view stored_name) {
  if (stored_name.empty()) return {};
  const std::pair key(stored_name.data(), stored_name.size());
  {
    const std::lock_guard lock(names_mutex_);
    if (const auto found = readable_names_.find(key); found != readable_names_.end()) return found->second;
  }
  const std::string_view name = texts_->intern(readable_name(stored_name, options_.names));
  const std::string title = options_.names == NameStyle::as_stored ? "" : lasting_name(name, stored_name);
  const Names names(name, title.empty() || title == name ? name : texts_->intern(title));
  const std::lock_guard lock(names_mutex_);
  return readable_names_[key] = names;
}

std::string_view Symbolizer::original_of(const Symbol& symbol) {
  const std::lock_guard lock(names_mutex_);
  const auto [known, is_new] = original_names_.try_emplace(&symbol, symbol.name);
  if (const std::string name = is_new ? original_function(symbol.name) : ""; is_new && name != symbol.name)
    known->second = texts_->intern(name);
  return known->second;
}

std::set<std::string_view> Symbolizer::md5s_of(std::string_view file) {
  const std::lock_guard lock(names_mutex_);
  const auto found = file_md5s_.find(file);
  return found == file_md5s_.end() ? std::set<std::string_view>() : found->second;
}

std::unique_ptr<DebugInfo> Symbolizer::read_dwarf(const Image& image, const ElfFile& file) try {
  read_side_by_side(image, file, options_);
  return file.section(".debug_info") == nullptr ? nullptr : std::make_unique<DwarfReader>(image, file, finder_);
} catch (const CorruptInput& error) {
  finder_.diagnostics().warn(fmt::format("{}: its debug information cannot be read: {}", file.path(), error.what()));
  return nullptr;
}

const DebugInfo* Symbolizer::debug_info(const Image& image) {
  const ElfFile* file = image.debug_file();
  if (file == nullptr) return nullptr;
  const auto read = [&] {
    return indexes_.open(image, *file, [this, &image, file] { return read_dwarf(image, *file); });
  };
  return debug_infos_.get(image.id(), [] { return std::make_unique<Lazy<std::unique_ptr<DebugInfo>>>(); })
      ->get(read)
      .get();
}

void Symbolizer::add_debug_frames(const Image& image, ElfAddress address, Resolution& resolution) {
  const DebugInfo* debug = debug_info(image);
  std::vector<DebugInfo::Frame> found;
  if (debug != nullptr) found = debug->frames_at(address, options_.lines);
  if (found.empty()) {
    for (const GoTable::Frame& frame : image.listed_frames_at(address))
      found.push_back(options_.lines ? DebugInfo::Frame{frame.name, std::string(frame.file), frame.line}
                                     : DebugInfo::Frame{frame.name});
  }
  resolution.frames.reserve(found.size());
  for (const DebugInfo::Frame& frame : found) {
    const std::string_view file = frame.file.empty() ? std::string_view() : texts_->intern(frame.file);
    if (!frame.file_md5.empty()) {
      const std::lock_guard lock(names_mutex_);
      file_md5s_[file].insert(as_text(frame.file_md5));
    }
    resolution.frames.push_back({.stored_name = frame.name,
                                 .position{file, frame.line, frame.column},
                                 .declaration = frame.declaration,
                                 .declaration_line = frame.declaration_line,
                                 .discriminator = frame.discriminator,
                                 .depth = static_cast<std::uint16_t>(&frame - found.data()),
                                 .is_inlined = &frame != &found.back()});
  }
  if (!options_.inlines && found.size() > 1) {
    // Like perf and addr2line, show the line that was executing, though it is in an inlined function.
    resolution.frames.back().position = resolution.frames.front().position;
    resolution.frames.back().discriminator = resolution.frames.front().discriminator;
    resolution.frames.erase(resolution.frames.begin(), resolution.frames.end() - 1);
  }
}

const Symbol* Symbolizer::unnamed_function(const Image& image, ElfAddress address) {
  std::optional<Symbol> extent = find_extent_(image, address);
  if (!extent) return nullptr;
  extent->name = texts_->intern(fmt::format("{}+{:#x}", base_name(image.name()), extent->start.value));
  const std::lock_guard lock(names_mutex_);
  return &unnamed_functions_.try_emplace({&image, extent->start}, *extent).first->second;
}

Resolution Symbolizer::resolve(const Image& image, ElfAddress address) {
  Resolution resolution{.address = address};
  if (options_.inlines || options_.lines || image.symbol_at(address) == nullptr)
    add_debug_frames(image, address, resolution);
  resolution.symbol = image.symbol_at(address);
  if (resolution.frames.empty()) {
    SourcePosition position = options_.lines ? image.position_at(address) : SourcePosition();
    if (!position.file.empty()) position.file = texts_->intern(position.file);
    resolution.frames.push_back({.position = position, .declaration_line = image.first_line()});
  }
  if (resolution.symbol != nullptr && !describes_twin(resolution.function(), *resolution.symbol))
    resolution.frames.back().stored_name = options_.merges_clones && image.go_table() == nullptr
                                               ? original_of(*resolution.symbol)
                                               : resolution.symbol->name;
  for (SourceFrame& frame : resolution.frames) std::tie(frame.name, frame.title) = names_of(frame.stored_name);
  if (resolution.function().name.empty()) {
    resolution.reason = image.why_unnamed(address);
    if (options_.splits_unknown) resolution.unnamed = unnamed_function(image, address);
    if (resolution.unnamed != nullptr)
      resolution.frames.back().title = resolution.frames.back().stored_name = resolution.unnamed->name;
  }
  return resolution;
}

Resolution Symbolizer::look_up(const Location& location) {
  if (const auto address = location.address()) return resolve(*location.image, *address);
  return {.reason = location.why_no_address(), .frames = {SourceFrame()}};
}

}  // namespace perfsym::core
