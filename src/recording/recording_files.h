#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/input_stream.h"

namespace perfsym::core {

/// One of data.0, data.1 and so on: a file that is not kept open, or the member of an archive.
struct RecordingPart {
  /// Fills less than the buffer only at the end.
  [[nodiscard]] std::size_t read_at(std::uint64_t offset, std::span<std::byte> buffer) const;

  std::string path;
  std::uint64_t size = 0;
  std::shared_ptr<const Blob> unpacked;
};

/// Makes the records of what is no file, such as a running program.
class RecordSource {
 public:
  virtual ~RecordSource() = default;
  /// The next bytes of a recording as perf writes it to a pipe. Waits for some, and returns 0 only at the end.
  virtual std::size_t read(std::span<std::byte> buffer) = 0;
};

class StoredRecords : public RecordSource {
 public:
  explicit StoredRecords(std::string bytes) : bytes_(std::move(bytes)) {}
  std::size_t read(std::span<std::byte> buffer) override {
    const std::size_t size = bytes_.copy(reinterpret_cast<char*>(buffer.data()), buffer.size(), position_);
    position_ += size;
    return size;
  }

 private:
  std::string bytes_;
  std::size_t position_ = 0;
};

/// The opened files of a recording, before anything is known of their content.
struct RecordingFiles {
  /// `path` is a file, a pipe, a folder that perf wrote, or "-" for standard input.
  static RecordingFiles open(const std::string& path);
  static RecordingFiles of(const std::shared_ptr<RecordSource>& source, const std::string& name) {
    return {
        name,
        {},
        std::make_unique<InputStream>([source](std::span<std::byte> buffer) { return source->read(buffer); }, name)};
  }

  std::string name;                     ///< For messages.
  File file;                            ///< If it is an uncompressed perf.data that allows seeking.
  std::unique_ptr<InputStream> stream;  ///< Otherwise.
  std::vector<RecordingPart> parts;
  std::string folder;  ///< Empty for a single file.
};

/// Whether these first bytes of a file are perf's, in either byte order.
bool has_recording_magic(Bytes start);

/// Copies the rest of `stream` to a scratch file. What a damaged stream gave before it failed is kept.
File spool(InputStream& stream, std::string& failure);

}  // namespace perfsym::core
