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
  bool reuses_addresses = false;
};

/// The executable anonymous memory of one process, named by its /tmp/perf-PID.map. Offsets are run-time addresses.
class PerfMapImage : public Image {
 public:
  PerfMapImage(std::string_view name, FileSystem files, std::int32_t pid, FileFinder& finder,
               const RecordedSystem& system)
      : Image(Kind::generated, name), files_(std::move(files)), pid_(pid), finder_(finder), system_(system) {}

  [[nodiscard]] const Symbol* symbol_at(ElfAddress address) const override { return map().symbols.find(address); }
  [[nodiscard]] std::span<const Symbol> symbols() const override { return map().symbols.all(); }
  [[nodiscard]] Reason failure() const override { return symbols().empty() ? Reason::no_jit_symbols : Reason::none; }

 private:
  [[nodiscard]] const PerfMap& map() const {
    return map_.get([this] { return read_map(); });
  }
  [[nodiscard]] const Search& find_map() const;
  [[nodiscard]] PerfMap read_map() const;

  FileSystem files_;
  std::int32_t pid_;
  FileFinder& finder_;
  const RecordedSystem& system_;
  Lazy<PerfMap> map_;
};

}  // namespace perfsym::core
