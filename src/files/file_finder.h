#pragma once

#include <map>

#include "base/diagnostics.h"
#include "base/reason.h"
#include "elf/elf_file.h"
#include "files/debuginfod.h"

namespace perfsym::core {

/// Archives store these by name, so the names are fixed.
enum class FileRole : std::uint8_t {
  binary,
  debug,
  supplement,
  split_unit,
  package,
  vmlinux,
  module,
  kallsyms,
  module_list,
  module_note,
  perf_map,
  assembly,
  jitdump
};
std::string_view name_of(FileRole role);

/// What is wanted, regardless of where it may be.
struct FileRequest {
  friend auto operator<=>(const FileRequest&, const FileRequest&) = default;

  FileRole role = FileRole::binary;
  std::string name;      ///< What the recording or the referring file calls it.
  std::string version;   ///< Tells files of one name apart: the build id where there is one.
  std::string identity;  ///< Of a binary: what tells its files apart beyond that. Empty in the archives of release 1.
};

struct FoundFile {
  std::string path;
  std::shared_ptr<const Blob> content;
  std::optional<FileStamp> stamp;  ///< As it was opened; none if it is not from this machine's disk.
  bool has_recorded_inode = false;
  bool is_proven = false;  ///< That inode decides, since there is no build id, or only a doubtful one.
};

struct Candidate {
  // NOLINTNEXTLINE(google-explicit-constructor): most candidates are plain paths
  Candidate(std::string where, std::function<std::optional<FoundFile>()> fetcher = {})
      : path(std::move(where)), fetch(std::move(fetcher)) {}

  std::string path;
  std::function<std::optional<FoundFile>()> fetch;  ///< For what is not on disk yet. May throw Error.
};

struct Attempt {
  std::string path;
  Reason refusal = Reason::none;
  std::string detail;  ///< For a file that is used: why it may still be the wrong one, if there is cause.
};

/// Each place that was tried for a file, and what came of it.
struct Search {
  /// The most telling refusal, or null if there was no candidate.
  [[nodiscard]] const Attempt* main_refusal() const;
  [[nodiscard]] Reason reason() const;

  FileRequest request;
  std::string wanted_for;  ///< The name of an image.
  std::vector<Attempt> attempts;
  FoundFile found;  ///< Without content if there is none.
  std::shared_ptr<const ElfFile> elf;
};

/// The one way in which files are found. Each request is looked for once. Safe on any thread.
class FileFinder {
 public:
  struct SearchPlan {
    FileRequest request;
    std::string_view wanted_for;
    BuildId build_id;  ///< An ELF file with another is refused.
    std::vector<Candidate> candidates;
    /// Further checks: they fill in a refusal.
    std::function<void(const FoundFile&, const ElfFile*, Attempt&)> judge;
    std::function<void(FoundFile&)> compare_inode;  ///< A file that it proves may have any build id.
    std::function<Bytes(Bytes)> choose_zip_member;
  };

  FileFinder(SearchOptions options, Diagnostics& diagnostics);

  /// Looks for each file anew, as for another recording. Earlier results stay valid. Not while it is in use.
  void start_over();
  /// Until then, these are the only files there are.
  void confine_to(std::map<FileRequest, FoundFile> files, const std::string& guest_mount);
  [[nodiscard]] bool is_confined() const { return stored_.has_value(); }
  /// For any recording so far.
  [[nodiscard]] bool was_confined() const { return was_confined_; }

  const Search& find(const SearchPlan& plan);
  /// Those that have finished, in the order of their requests.
  [[nodiscard]] std::vector<const Search*> searches() const;

  /// For `SearchOptions::held_files`: the ELF files that were found.
  [[nodiscard]] std::shared_ptr<const std::multimap<std::string, FoundFile>> hold_files() const;

  /// Throws Error if a mapped file has been written to, since what was read of it may then be of either content.
  void check_unchanged() const;

  [[nodiscard]] const SearchOptions& options() const { return options_; }
  [[nodiscard]] bool asks_debuginfod() const { return debuginfod_.is_configured(); }
  /// That of perf's build-id cache, or empty.
  [[nodiscard]] const std::string& cache_folder() const { return cache_; }
  [[nodiscard]] Diagnostics& diagnostics() const { return diagnostics_; }
  /// `file` in perf's build-id cache, then the entry itself as old caches have it.
  void add_cached(std::vector<Candidate>& candidates, const BuildId& id, std::string_view file) const;
  /// `.build-id/XX/REST` and `suffix`, under each folder of debug files.
  void add_by_build_id(std::vector<Candidate>& candidates, const std::string& root, const BuildId& id,
                       std::string_view suffix) const;
  void add_download(std::vector<Candidate>& candidates, const BuildId& id, Debuginfod::Kind kind,
                    std::string_view name);
  [[nodiscard]] std::vector<std::string> debug_folders(const std::string& root) const;

 private:
  static std::string held_name(const FileRequest& request);
  [[nodiscard]] Search run(const SearchPlan& plan) const;
  bool try_candidate(const SearchPlan& plan, const Candidate& candidate, Search& search) const;
  [[nodiscard]] FoundFile read_file(const std::string& path, FileRole role) const;

  SearchOptions options_;
  Diagnostics& diagnostics_;
  std::string cache_;
  Debuginfod debuginfod_;
  std::optional<std::map<FileRequest, FoundFile>> stored_;
  bool has_identities_ = false;
  bool was_confined_ = false;
  mutable std::mutex mutex_;
  std::string own_guest_mount_ = options_.guest_mount;
  unsigned round_ = 0;
  std::map<std::pair<unsigned, FileRequest>, Lazy<Search>> searches_;
};

/// `.build-id/XX/REST`.
std::string build_id_path(const BuildId& id);

}  // namespace perfsym::core
