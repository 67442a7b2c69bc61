#pragma once

#include <deque>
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
  explicit StoredRecords(std::string bytes) { add(std::make_shared<std::string>(std::move(bytes))); }
  void add(std::shared_ptr<const std::string> piece) { pieces_.push_back(std::move(piece)); }
  std::size_t read(std::span<std::byte> buffer) override {
    std::size_t filled = 0;
    while (filled < buffer.size() && !pieces_.empty()) {
      const std::size_t size =
          pieces_.front()->copy(reinterpret_cast<char*>(&buffer[filled]), buffer.size() - filled, position_);
      filled += size;
      position_ += size;
      if (position_ < pieces_.front()->size()) break;
      pieces_.pop_front();
      position_ = 0;
    }
    return filled;
  }

 private:
  std::deque<std::shared_ptr<const std::string>> pieces_;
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
