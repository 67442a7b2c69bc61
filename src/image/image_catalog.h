#pragma once

#include <deque>
#include <set>

#include "base/hash_map.h"
#include "image/elf_image.h"
#include "image/jit/jitdump.h"
#include "image/jit/perf_map.h"
#include "image/kernel/kernel_sources.h"

namespace perfsym::core {

/// Owns the images, one for each body of code however often it is mapped. One thread at a time adds to it.
class ImageCatalog {
 public:
  using MakeImage = std::function<std::unique_ptr<Image>()>;

  explicit ImageCatalog(FileFinder& finder) : finder_(finder) {}

  /// What follows is of this recording, which shares the images of earlier ones where they are surely the same. The
  /// finder must be ready for it.
  void begin_recording(RecordedSystem system);

  [[nodiscard]] FileFinder& finder() const { return finder_; }
  /// A copy that lives as long as the images.
  std::string_view keep(std::string_view text) { return names_.intern(text); }

  /// `make_fallback`, if given, makes what answers when the file is not found.
  ElfImage& file(FileIdentity identity, const MakeImage& make_fallback = {});
  const Image& data(std::string_view name);
  const Image& anonymous_code(const PerfMapOwner& owner);
  const Image& copy_of_text(const Image& original);
  /// `description` is its name, its file and its first line, with tabs between them.
  const Image& script_function(std::string_view description, std::uint64_t size);
  const Image& assembly(std::string_view path, std::int32_t pid, std::uint64_t inode);
  const Image& module(std::string_view path, const BuildId& id, const KernelSources& kernel,
                      std::uint64_t first_function);
  const KernelSources& kernel_sources(KernelIdentity identity);
  const Image& kernel(const KernelSources& sources);
  /// Keeps what owns images, or texts that they point to.
  void hold(std::shared_ptr<const void> owner) { held_.push_back(std::move(owner)); }
  const Image& add(std::unique_ptr<Image> image);
  /// Returns the first of `count` ids for images that are made on any thread, and then given one with `set_id`.
  std::uint32_t reserve_ids(std::uint32_t count) { return std::exchange(next_id_, next_id_ + count); }
  static void set_id(Image& image, std::uint32_t id) { image.id_ = id; }

  /// Null if it is missing or is none. `path` is as the process `pid` sees it.
  const Jitdump* jitdump(std::string_view path, std::int32_t pid, const std::string& recording_folder);
  /// Reads what has been added to its file, if jitdumps are followed.
  void read_on(const Jitdump& dump);

  /// Applies to the files at `path` that were mapped without one.
  void expect_build_id(const std::string& path, const BuildId& id);

  /// Those of the present recording that were overwritten in place, as far as it has been replayed.
  [[nodiscard]] const std::map<std::string, std::uint64_t>& rewritten_files() const { return system().rewritten_files; }
  void note_rewritten_file(const std::string& file, std::uint64_t time) {
    systems_.back().rewritten_files[file] = time;
  }

  /// One line for each file that was used, though it may not be the one that ran.
  [[nodiscard]] std::set<std::string> doubts() const;

 private:
  const Image& find_or_add(const std::string& key, const MakeImage& make);
  [[nodiscard]] ElfImage* earlier_file(const FileIdentity& identity, const std::string& key) const;
  [[nodiscard]] const RecordedSystem& system() const { return systems_.back(); }

  FileFinder& finder_;
  std::deque<RecordedSystem> systems_{1};
  std::string origin_;  ///< Recordings with the same one have the same files, unless those have changed.
  std::vector<std::shared_ptr<const void>> held_;
  StringPool names_;
  std::multimap<std::string, KernelSources> kernels_;  ///< By origin.
  std::map<std::string, std::optional<Jitdump>> jitdumps_;
  std::vector<std::tuple<Jitdump*, File, std::uint64_t>> growing_dumps_;  ///< With the size at the last look.
  std::vector<std::unique_ptr<Image>> images_;
  std::uint32_t next_id_ = 0;
  HashMap<std::string, const Image*> by_key_;
  HashMap<std::string, ElfImage*> files_;
  HashMap<std::string, ElfImage*> earlier_files_;  ///< By origin and key, and by path and build id.
  std::multimap<std::string, ElfImage*> without_build_id_;
  HashMap<std::string, ElfImage*> first_with_header_id_;  ///< By path and id.
};

}  // namespace perfsym::core
