#pragma once

#include "files/file_finder.h"
#include "files/this_machine.h"
#include "image/image.h"

namespace perfsym::core {

struct PerfMap {
  /// The names point into `text`.
  static PerfMap parse(std::string_view text);

  SymbolTable symbols;
  std::uint64_t unreadable_lines = 0;
  SymbolTable reused;  ///< The ranges that have several names.
};

/// Whose perf map is wanted.
struct PerfMapOwner {
  FileSystem files;
  std::int32_t pid = 0;
  RuntimeAddress first_code;      ///< Where it first mapped memory for code.
  const Image* parent = nullptr;  ///< What names the code that it has inherited.
  std::string chosen_path;        ///< From a user of the library, in place of a pid.
  std::string state;              ///< Tells the contents of that path apart.
};

/// The executable anonymous memory of one process, named by its /tmp/perf-PID.map. Offsets are run-time addresses.
class PerfMapImage : public Image {
 public:
  PerfMapImage(std::string_view name, PerfMapOwner owner, FileFinder& finder, const RecordedSystem& system)
      : Image(Kind::generated, name), owner_(std::move(owner)), finder_(finder), system_(system) {}

  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override;
  [[nodiscard]] std::span<const Symbol> symbols() const override { return map().symbols.all(); }
  [[nodiscard]] Reason failure() const override;
  [[nodiscard]] Reason why_unnamed(ElfAddress address) const override;

 private:
  [[nodiscard]] const PerfMap& map() const {
    return map_.get([this] { return read_map(); });
  }
  [[nodiscard]] const Search& find_map() const;
  [[nodiscard]] bool fits_process(const FoundFile& file) const;
  [[nodiscard]] PerfMap read_map() const;

  PerfMapOwner owner_;
  FileFinder& finder_;
  const RecordedSystem& system_;
  Lazy<PerfMap> map_;
};

}  // namespace perfsym::core
