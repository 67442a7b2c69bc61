#include "recording/recording_files.h"

#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <map>

#include "base/error.h"
#include "base/interruption.h"
#include "base/limits.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

std::vector<RecordingPart> open_parts(const std::string& folder) {
  constexpr std::string_view kPrefix = "data.";
  std::map<std::uint64_t, std::string> paths;
  std::error_code failure;
  for (const auto& entry : std::filesystem::directory_iterator(folder, failure)) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(kPrefix)) continue;
    if (const auto number = parse_decimal(std::string_view(name).substr(kPrefix.size()))) paths[*number] = entry.path();
  }
  if (failure) throw FileError(folder, failure.value());
  std::vector<RecordingPart> parts;
  for (const auto& [number, path] : paths) {
    if (number != parts.size()) throw Error(fmt::format("{}: data.{} is missing", folder, parts.size()));
    parts.push_back({path, File::open_regular(path).size()});
  }
  return parts;
}

}  // namespace

std::size_t RecordingPart::read_at(std::uint64_t offset, std::span<std::byte> buffer) const {
  if (!unpacked) return File::open_regular(path).read_at(offset, buffer);
  const Bytes piece = clamped(unpacked->bytes(), offset, buffer.size());
  std::ranges::copy(piece, buffer.begin());
  return piece.size();
}

bool has_recording_magic(Bytes start) {
  return as_text(start).starts_with("PERFILE2") || as_text(start).starts_with("2ELIFREP");
}

RecordingFiles RecordingFiles::open(const std::string& path) {
  RecordingFiles files;
  files.name = path == "-" ? "standard input" : path;
  File file;
  if (path == "-") {
    if (isatty(STDIN_FILENO) != 0) throw Error("standard input is a terminal, not a recording");
    file = File::duplicate(STDIN_FILENO, files.name);
  } else if (is_directory(path)) {
    if (!file_exists(path + "/data")) throw Error(path + ": a folder, but not a recording: it has no file named data");
    file = File::open_regular(path + "/data");
    files.parts = open_parts(path);
    files.folder = path;
  } else {
    file = File::open(path);
  }
  std::array<std::byte, 8> magic{};
  if (file.is_regular() && file.read_at(0, magic) == magic.size() && has_recording_magic(magic)) {
    files.file = std::move(file);
  } else {
    files.stream = std::make_unique<InputStream>(std::move(file));
  }
  return files;
}

File spool(InputStream& stream, std::string& failure) {
  File copy = File::scratch();
  std::vector<std::byte> piece(limits::kMebibyte);
  std::uint64_t size = 0;
  try {
    while (const std::size_t got = stream.read_some(piece)) {
      check_interruption();
      size += got;
      if (size > limits::kInflatedRecording) {
        throw Error(fmt::format("{}: larger than the limit of {} GiB", stream.name(),
                                limits::kInflatedRecording / limits::kGibibyte));
      }
      copy.write(Bytes(piece).first(got));
    }
  } catch (const CorruptInput& error) {
    failure = fmt::format("corrupt at byte {} of the inflated file: {}", size, error.what());
  }
  return copy;
}

}  // namespace perfsym::core
