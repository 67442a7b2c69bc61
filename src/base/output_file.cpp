#include "base/output_file.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <filesystem>

#include "base/error.h"

namespace perfsym::core {
namespace {

std::atomic<const char*> unfinished_draft{nullptr};

}  // namespace

OutputFile::OutputFile(const std::string& path, OutputRules rules) {
  if (path == "-" || path == "/dev/stdout") {
    file_ = File::duplicate(STDOUT_FILENO, "standard output");
    return;
  }
  struct stat existing{};
  const bool exists = (rules.follows_link ? stat : lstat)(path.c_str(), &existing) == 0;
  const bool is_regular = exists && S_ISREG(existing.st_mode);
  if (exists && S_ISDIR(existing.st_mode)) throw FileError(path, EISDIR);
  if (exists && !is_regular && rules.follows_link) {
    const int descriptor = open(path.c_str(), O_WRONLY | O_CLOEXEC | O_NOCTTY);
    if (descriptor < 0) throw FileError(path, errno);
    file_ = File(descriptor, path);
    return;
  }
  if (is_regular && access(path.c_str(), W_OK) != 0) throw FileError(path, errno);
  create_draft(path, rules);
  if (is_regular && !rules.is_private) fchmod(file_.descriptor(), existing.st_mode & ACCESSPERMS);
}

void OutputFile::create_draft(const std::string& path, OutputRules rules) {
  std::error_code failure;
  std::filesystem::path target = std::filesystem::absolute(path, failure);
  if (rules.follows_link && !failure) target = std::filesystem::weakly_canonical(target, failure);
  if (failure) throw FileError(path, failure.value());
  target_ = target;
  const mode_t mode = rules.is_private ? S_IRUSR | S_IWUSR : DEFFILEMODE;
  static std::atomic<unsigned> drafts{0};
  draft_ = target.parent_path() / fmt::format(".perfsym-{}-{}{}", getpid(), drafts++, kDraftEnding);

  // A nameless file leaves nothing behind, however this process ends. Naming it later takes /proc.
  int descriptor = -1;
  if (is_directory("/proc/self/fd")) {
    descriptor = open(target.parent_path().c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
  }
  if (descriptor < 0) {
    descriptor = open(draft_.c_str(), O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, mode);
    if (descriptor < 0) throw FileError(path, errno);
    draft_has_name_ = true;
    unfinished_draft = draft_.c_str();
  }
  file_ = File(descriptor, path);
}

OutputFile::~OutputFile() {
  const char* ours = draft_.c_str();
  unfinished_draft.compare_exchange_strong(ours, nullptr);
  if (draft_has_name_) unlink(draft_.c_str());
}

void OutputFile::commit() {
  if (target_.empty()) return;
  if (!draft_has_name_) {
    const std::string handle = fmt::format("/proc/self/fd/{}", file_.descriptor());
    if (linkat(AT_FDCWD, handle.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) != 0) {
      throw FileError(file_.name(), errno);
    }
    draft_has_name_ = true;
  }
  if (rename(draft_.c_str(), target_.c_str()) != 0) throw FileError(file_.name(), errno);
  draft_has_name_ = false;
  target_.clear();
}

void OutputFile::discard_unfinished() {
  if (const char* draft = unfinished_draft) unlink(draft);
}

}  // namespace perfsym::core
