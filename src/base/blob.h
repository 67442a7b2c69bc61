#pragma once

#include <string>

#include "base/bytes.h"
#include "base/file.h"

namespace perfsym::core {

/// A mapped file that shrinks raises SIGBUS, so only a program that handles that signal should choose `map`.
enum class FileAccess : std::uint8_t { read, map };

/// Bytes that never move: a file's content, or memory of our own whose pages cost nothing until they are written.
class Blob {
 public:
  Blob() = default;
  Blob(Blob&& other) noexcept { swap(other); }
  Blob& operator=(Blob&& other) noexcept {
    swap(other);
    return *this;
  }
  ~Blob();

  static Blob of_file(const File& file, FileAccess access);
  /// Writable memory that the system may page out to a part of a scratch file. `offset` is a multiple of the page size.
  static Blob in_scratch_file(const File& file, std::uint64_t offset, std::uint64_t size);
  static Blob allocate(std::uint64_t size);
  static Blob copy_of(Bytes bytes);

  [[nodiscard]] Bytes bytes() const { return {data_, size_}; }
  /// Not for the result of `of_file`.
  std::span<std::byte> writable() { return {data_, size_}; }

  /// Has the system read a mapped file from disk in large pieces, ahead of their use.
  void expect_whole_read() const;
  /// Brings the pages of a part of a mapped file into this process's memory.
  void fetch(Bytes part) const;
  /// Takes the whole pages of a part of a mapped file out of this process's memory. They remain readable.
  void evict(Bytes part) const;

  /// The name of the mapped file that holds `address`, or null. Safe in a signal handler.
  static const char* mapped_file_at(const void* address);

 private:
  struct Registration;
  void swap(Blob& other) noexcept;

  std::byte* data_ = nullptr;
  std::size_t size_ = 0;
  Registration* registration_ = nullptr;
  bool backed_by_file_ = false;
};

}  // namespace perfsym::core
