#include "base/file.h"

#include <fcntl.h>
#include <linux/fs.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "base/error.h"
#include "base/interruption.h"

namespace perfsym::core {
namespace {

struct stat status_of(const File& file) {
  struct stat status{};
  if (fstat(file.descriptor(), &status) != 0) throw FileError(file.name(), errno);
  return status;
}

std::optional<FileStamp> stamp_at(int folder, const char* path) {
  struct statx status{};
  if (statx(folder, path, folder == AT_FDCWD ? 0 : AT_EMPTY_PATH, STATX_BASIC_STATS | STATX_BTIME, &status) != 0)
    return std::nullopt;
  const auto nanoseconds = [](statx_timestamp time) {
    return std::clamp<std::int64_t>(time.tv_sec, 0, UINT32_MAX) * 1'000'000'000 + time.tv_nsec;
  };
  return FileStamp{{makedev(status.stx_dev_major, status.stx_dev_minor), status.stx_ino},
                   status.stx_size,
                   nanoseconds(status.stx_mtime),
                   nanoseconds(status.stx_ctime),
                   nanoseconds((status.stx_mask & STATX_BTIME) != 0 ? status.stx_btime : status.stx_ctime)};
}

File checked(int descriptor, std::string name) {
  if (descriptor < 0) throw FileError(name, errno);
  return {descriptor, std::move(name)};
}

/// Repeats a call that a signal interrupted, or that an inherited non-blocking pipe turned down.
template <class Call>
std::size_t transfer(const File& file, short readiness, Call call) {
  for (;;) {
    const ssize_t done = call();
    if (done >= 0) return static_cast<std::size_t>(done);
    if (errno == EAGAIN && !file.is_regular()) {
      pollfd waited{.fd = file.descriptor(), .events = readiness, .revents = 0};
      poll(&waited, 1, -1);
    } else if (errno != EINTR) {
      throw FileError(file.name(), errno);
    }
    if (const auto gives_up = gives_up_on_signal.load(); gives_up != nullptr && gives_up() != 0) throw Interrupted();
  }
}

}  // namespace

File& File::operator=(File&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  std::swap(name_, other.name_);
  return *this;
}

File::~File() {
  if (descriptor_ >= 0) close(descriptor_);
}

File File::open(const std::string& path) {
  return checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY), path);
}

File File::open_regular(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw FileError(path, errno);
  if (S_ISREG(status.st_mode)) {
    File file = checked(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK), path);
    if (file.is_regular()) return file;
  }
  throw Error(path + ": not a regular file");
}

File File::duplicate(int descriptor, std::string name) {
  return checked(fcntl(descriptor, F_DUPFD_CLOEXEC, 3), std::move(name));
}

File File::scratch(const std::function<void(const std::string& path)>& while_named) {
  const std::string chosen = environment("TMPDIR");
  const std::string folder = chosen.empty() ? "/tmp" : chosen;
  std::string path = folder + "/perfsym-XXXXXX";
  File file = checked(mkostemp(path.data(), O_CLOEXEC), "a temporary file in " + folder);
  if (while_named) while_named(path);
  unlink(path.c_str());
  return file;
}

bool File::is_regular() const { return S_ISREG(status_of(*this).st_mode); }

std::uint64_t File::size() const { return static_cast<std::uint64_t>(status_of(*this).st_size); }

std::optional<FileStamp> FileStamp::of(const std::string& path) { return stamp_at(AT_FDCWD, path.c_str()); }

FileStamp File::stamp() const {
  std::optional<FileStamp> stamp = stamp_at(descriptor_, "");
  if (!stamp) throw FileError(name_, errno);
  if (long generation = 0; is_regular() && ioctl(descriptor_, FS_IOC_GETVERSION, &generation) == 0)
    stamp->inode.generation = static_cast<std::uint32_t>(generation);
  return *stamp;
}

std::size_t File::read_some(std::span<std::byte> buffer) const {
  return transfer(*this, POLLIN, [&] { return ::read(descriptor_, buffer.data(), buffer.size()); });
}

std::size_t File::read_at(std::uint64_t offset, std::span<std::byte> buffer) const {
  std::size_t filled = 0;
  while (filled < buffer.size()) {
    const std::size_t got = transfer(*this, POLLIN, [&] {
      return pread(descriptor_, buffer.data() + filled, buffer.size() - filled, static_cast<off_t>(offset + filled));
    });
    if (got == 0) break;
    filled += got;
  }
  return filled;
}

void File::write(Bytes bytes) const {
  while (!bytes.empty()) {
    bytes = bytes.subspan(transfer(*this, POLLOUT, [&] { return ::write(descriptor_, bytes.data(), bytes.size()); }));
  }
}

void File::seek(std::uint64_t offset) const {
  if (lseek(descriptor_, static_cast<off_t>(offset), SEEK_SET) < 0) throw FileError(name_, errno);
}

bool is_directory(const std::string& path) {
  struct stat status{};
  return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode);
}

bool file_exists(const std::string& path) { return access(path.c_str(), F_OK) == 0; }

std::string environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): nothing here sets variables
  return value == nullptr ? "" : value;
}

}  // namespace perfsym::core
