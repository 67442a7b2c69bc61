#pragma once

#include "files/file_finder.h"
#include "files/this_machine.h"
#include "image/kernel/kallsyms.h"

namespace perfsym::core {

/// All that is known of a recorded kernel, a host's or a guest's, before any file is opened.
struct KernelIdentity {
  friend bool operator==(const KernelIdentity&, const KernelIdentity&) = default;

  std::string name;  ///< Such as [kernel.kallsyms].
  BuildId build_id;
  std::string reference_symbol;
  std::uint64_t reference_address = 0;  ///< Where that symbol was; 0 if the recorder was not allowed to know.
  bool is_guest = false;
  KernelFiles chosen;                  ///< By the user.
  std::string root;                    ///< The folder that stands for its /.
  std::string saved_kallsyms;          ///< A path that belongs to this recording, as in kcore_dir.
  std::string_view embedded_kallsyms;  ///< Text in the recording itself.
};

/// Finds the files that describe one kernel and its modules. Safe on any thread.
class KernelSources {
 public:
  KernelSources(KernelIdentity identity, FileFinder& finder, const RecordedSystem& system)
      : identity_(std::move(identity)), finder_(finder), system_(system) {}

  [[nodiscard]] const KernelIdentity& identity() const { return identity_; }
  [[nodiscard]] FileFinder& finder() const { return finder_; }

  [[nodiscard]] const ElfFile* vmlinux() const;
  [[nodiscard]] const Search& kallsyms_search() const;
  /// Null if there is none.
  [[nodiscard]] const Kallsyms* kallsyms() const;
  [[nodiscard]] bool is_kallsyms_restricted() const {
    return kallsyms_search().reason() == Reason::kallsyms_restricted;
  }

  /// `path` is the name in the module's mmap record.
  [[nodiscard]] const ElfFile* module_file(std::string_view path, const BuildId& id) const;
  /// From kallsyms; null if that lacks the module or is known to list another build of it.
  [[nodiscard]] const SymbolTable* module_symbols(std::string_view path, const BuildId& id) const;

 private:
  [[nodiscard]] std::string version() const;
  [[nodiscard]] bool has_running_build_id() const;
  /// Whether files that only their path ties to this kernel can be trusted.
  [[nodiscard]] bool owns_root() const;
  void judge_kallsyms(const FoundFile& file, Attempt& attempt) const;
  [[nodiscard]] const std::multimap<std::string, std::string>& installed_modules() const;

  KernelIdentity identity_;
  FileFinder& finder_;
  const RecordedSystem& system_;
  Lazy<const ElfFile*> vmlinux_;
  Lazy<const Search*> kallsyms_search_;
  Lazy<std::optional<Kallsyms>> kallsyms_;
  Lazy<std::multimap<std::string, std::string>> installed_modules_;
};

}  // namespace perfsym::core
