#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "base/decompressor.h"
#include "base/file.h"

namespace perfsym::core {

/// Reads a file or a pipe front to back, and undoes gzip, xz or zstd if it starts with one of them.
class InputStream {
 public:
  /// Returns how much of the buffer it has filled, which is 0 only at the end.
  using Reader = std::function<std::size_t(std::span<std::byte>)>;

  explicit InputStream(File file);
  /// For bytes that are made as they are read.
  InputStream(Reader reader, std::string name) : file_(-1, std::move(name)), reader_(std::move(reader)) {}
  /// `bytes` must outlive the stream.
  InputStream(Bytes bytes, std::string name);

  /// Returns 0 only at the end. Throws CorruptInput if the compression is damaged.
  std::size_t read_some(std::span<std::byte> buffer);
  /// Fills less than the buffer only at the end.
  std::size_t read(std::span<std::byte> buffer);
  /// Up to `size` bytes that the next reads will return again.
  Bytes peek(std::size_t size);
  /// Throws Error past `limit` bytes.
  std::string read_all(std::uint64_t limit);

  [[nodiscard]] const std::string& name() const { return file_.name(); }
  /// At the end: whether compressed data stopped in the middle of a stream.
  [[nodiscard]] bool was_cut() const { return decompressor_ && !decompressor_->is_complete(); }

 private:
  void choose_decompressor();
  bool refill();
  std::size_t read_fresh(std::span<std::byte> buffer);

  File file_;
  Reader reader_;
  std::vector<std::byte> storage_;
  Bytes unread_;
  std::vector<std::byte> peeked_;
  std::unique_ptr<Decompressor> decompressor_;
};

/// The content of a small file such as those in /proc and /sys, or "" if it cannot be read.
std::string read_small_file(const std::string& path);

}  // namespace perfsym::core
