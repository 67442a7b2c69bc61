#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>

#include "base/bytes.h"

namespace perfsym::core {

/// Which file of a machine, as the kernel's mmap events say it. A number of 0 is unknown.
struct Inode {
  friend bool operator==(const Inode&, const Inode&) = default;

  std::uint64_t device = 0;
  std::uint64_t number = 0;
  std::uint32_t generation = 0;  ///< Tells the uses of one number apart; 0 if unknown.
};

/// One state of a file on this machine. Times are nanoseconds since 1970.
struct FileStamp {
  /// None if there is no such file. The generation is unknown, since only an open file tells it.
  static std::optional<FileStamp> of(const std::string& path);

  [[nodiscard]] bool is_same_file(const FileStamp& other) const {
    return inode.device == other.inode.device && inode.number == other.inode.number;
  }
  [[nodiscard]] bool is_same_state(const FileStamp& other) const {
    return is_same_file(other) && size == other.size && modified == other.modified;
  }

  Inode inode;
  std::uint64_t size = 0;
  std::int64_t modified = 0;
  std::int64_t changed = 0;  ///< Also by a new name.
  std::int64_t created = 0;  ///< Where that is not kept, as `changed`.
};

/// An open descriptor with the name to use in messages. Failures throw Error.
class File {
 public:
  File() = default;
  File(int descriptor, std::string name) : descriptor_(descriptor), name_(std::move(name)) {}
  File(File&& other) noexcept : descriptor_(std::exchange(other.descriptor_, -1)), name_(std::move(other.name_)) {}
  File& operator=(File&& other) noexcept;
  ~File();

  /// Opens anything readable, and so may wait for the writer of a FIFO. For paths that the user typed.
  static File open(const std::string& path);
  /// Refuses FIFOs and devices without opening them. For paths that come from a recording or a binary.
  static File open_regular(const std::string& path);
  static File duplicate(int descriptor, std::string name);
  /// A file without a name in $TMPDIR, which disappears when it is closed.
  /// `while_named` can open it again.
  static File scratch(const std::function<void(const std::string& path)>& while_named = {});

  [[nodiscard]] int descriptor() const { return descriptor_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] bool is_regular() const;
  [[nodiscard]] std::uint64_t size() const;
  [[nodiscard]] FileStamp stamp() const;

  /// Returns 0 only at the end.
  [[nodiscard]] std::size_t read_some(std::span<std::byte> buffer) const;
  /// Fills less than the buffer only at the end.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<std::byte> buffer) const;
  void write(Bytes bytes) const;
  void write_at(std::uint64_t offset, std::string_view content) const {
    seek(offset);
    write(as_bytes(content));
  }
  void seek(std::uint64_t offset) const;

 private:
  int descriptor_ = -1;
  std::string name_;
};

bool is_directory(const std::string& path);
bool file_exists(const std::string& path);

/// The value of an environment variable, or "".
std::string environment(const char* name);

}  // namespace perfsym::core
