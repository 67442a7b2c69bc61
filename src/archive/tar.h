#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/input_stream.h"
#include "base/output_file.h"

/// Tar files, through libarchive. All of these throw Error.
namespace perfsym::core {

class TarReader {
 public:
  virtual ~TarReader() = default;
  static std::unique_ptr<TarReader> open(InputStream& stream);

  /// The name and size of the next regular file.
  virtual std::optional<std::pair<std::string, std::uint64_t>> next() = 0;
  /// Hands over the member's bytes piece by piece.
  virtual void read(const std::function<void(Bytes)>& take) = 0;
};

class TarWriter {
 public:
  virtual ~TarWriter() = default;
  static std::unique_ptr<TarWriter> open(Compression compression, OutputFile& output);

  virtual void start_file(const std::string& name, std::uint64_t size) = 0;
  virtual void write(Bytes bytes) = 0;
  virtual void add_link(const std::string& name, const std::string& target) = 0;
  virtual void finish() = 0;
};

}  // namespace perfsym::core
