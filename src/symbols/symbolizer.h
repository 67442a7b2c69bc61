#pragma once

#include <set>

#include "address_space/location.h"
#include "base/once_table.h"
#include "base/string_pool.h"
#include "symbols/debug_info.h"
#include "symbols/index/index_cache.h"
#include "symbols/names/demangle.h"

namespace perfsym::core {

/// A function at one place in its source. Equal names, titles and files have equal `data()`, and end in a NUL.
struct SourceFrame {
  std::string_view name;         ///< Empty if unknown.
  std::string_view stored_name;  ///< Without a name, that of `Resolution::unnamed`.
  /// What sums call it: its name without serial numbers. A profile adds what tells it from its namesakes.
  std::string_view title;
  SourcePosition position;
  std::uint64_t declaration = 0;  ///< That of `DebugInfo::Frame`.
  std::uint32_t declaration_line = 0;
  std::uint32_t discriminator = 0;
  std::uint16_t depth = 0;  ///< How many functions are inlined into it here.
  bool is_inlined = false;
};

/// All that is known of a location.
struct Resolution {
  [[nodiscard]] const SourceFrame& function() const { return frames.back(); }
  /// Why this one of the frames has no name, or `none`.
  [[nodiscard]] Reason reason_for(const SourceFrame& frame) const {
    if (!frame.name.empty()) return Reason::none;
    return frame.is_inlined ? Reason::no_symbol : reason;
  }

  std::optional<ElfAddress> address;
  const Symbol* symbol = nullptr;
  const Symbol* unnamed = nullptr;  ///< With `splits_unknown`: the function by its extent, as "postgres+0x3a1c40".
  Reason reason = Reason::none;     ///< Why the real function has no name.
  std::vector<SourceFrame> frames;  ///< Inlined functions from the innermost, then the real one, which is always there.
};

struct SymbolOptions {
  bool inlines = true;
  bool lines = true;
  bool splits_unknown = false;
  bool merges_clones = false;  ///< Clones, cold parts and a JIT's tiers take the name of their function.
  NameStyle names = NameStyle::short_form;
  unsigned jobs = 1;  ///< Threads for the compressed sections of one file, and for titles.
  /// Pairs of a source file's start as it was compiled, and where that is now.
  std::vector<std::pair<std::string, std::string>> source_map;
};

/// Gives each location its functions and lines, once. Safe on any thread.
class Symbolizer {
 public:
  using FindExtent = std::function<std::optional<Symbol>(const Image&, ElfAddress)>;

  Symbolizer(FileFinder& finder, SymbolOptions options, FindExtent find_extent)
      : finder_(finder), options_(std::move(options)), find_extent_(std::move(find_extent)) {}

  const Resolution& resolve(const Location& location) { return resolve(location, location.id); }
  /// With the location's id at hand, a known one is not even read.
  const Resolution& resolve(const Location& location, std::uint32_t id) {
    return resolutions_.get(id, [&] { return look_up(location); });
  }
  /// Not cached.
  Resolution resolve(const Image& image, ElfAddress address);
  std::string_view readable(std::string_view stored_name) { return names_of(stored_name).first; }
  /// It has the names, titles and files.
  [[nodiscard]] const std::shared_ptr<StringPool>& texts() const { return texts_; }
  /// What the debug information that has been used says of a source file's content: one for each version of it.
  std::set<std::string_view> md5s_of(std::string_view file);
  /// Null if the image has none.
  const DebugInfo* debug_info(const Image& image);

  [[nodiscard]] const FileFinder& finder() const { return finder_; }
  [[nodiscard]] const SymbolOptions& options() const { return options_; }

 private:
  /// A name and its title.
  using Names = std::pair<std::string_view, std::string_view>;

  std::unique_ptr<DebugInfo> read_dwarf(const Image& image, const ElfFile& file);
  Names names_of(std::string_view stored_name);
  Resolution look_up(const Location& location);
  std::string_view original_of(const Symbol& symbol);
  const Symbol* unnamed_function(const Image& image, ElfAddress address);
  void add_debug_frames(const Image& image, ElfAddress address, Resolution& resolution);

  FileFinder& finder_;
  SymbolOptions options_;
  FindExtent find_extent_;
  IndexCache indexes_{finder_};
  OnceTable<Resolution> resolutions_;
  OnceTable<std::unique_ptr<Lazy<std::unique_ptr<DebugInfo>>>> debug_infos_;
  std::shared_ptr<StringPool> texts_ = std::make_shared<StringPool>();
  std::mutex names_mutex_;
  std::map<std::pair<const Image*, ElfAddress>, Symbol> unnamed_functions_;
  HashMap<const Symbol*, std::string_view> original_names_;
  HashMap<std::string_view, std::set<std::string_view>, std::hash<std::string_view>> file_md5s_;
  HashMap<std::pair<const char*, std::size_t>, Names> readable_names_;
};

}  // namespace perfsym::core
