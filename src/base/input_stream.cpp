#include "base/input_stream.h"

#include <fmt/format.h>

#include "base/error.h"
#include "base/limits.h"

namespace perfsym::core {
namespace {

constexpr std::size_t kReadSize = std::size_t{1} << 16;

}  // namespace

InputStream::InputStream(File file) : file_(std::move(file)), storage_(kReadSize) {
  std::size_t filled = 0;
  while (filled < kCompressionMagicSize) {
    const std::size_t got = file_.read_some(std::span(storage_).subspan(filled));
    if (got == 0) break;
    filled += got;
  }
  unread_ = Bytes(storage_).first(filled);
  choose_decompressor();
}

InputStream::InputStream(Bytes bytes, std::string name) : file_(-1, std::move(name)), unread_(bytes) {
  choose_decompressor();
}

void InputStream::choose_decompressor() {
  if (const auto format = detect_compression(unread_)) decompressor_ = Decompressor::create(*format);
}

bool InputStream::refill() {
  if (file_.descriptor() >= 0) unread_ = Bytes(storage_).first(file_.read_some(storage_));
  return !unread_.empty();
}

Bytes InputStream::peek(std::size_t size) {
  while (peeked_.size() < size) {
    std::vector<std::byte> more(size - peeked_.size());
    more.resize(read_fresh(more));
    if (more.empty()) break;
    peeked_.insert(peeked_.end(), more.begin(), more.end());
  }
  return clamped(peeked_, 0, size);
}

std::size_t InputStream::read_some(std::span<std::byte> buffer) {
  if (peeked_.empty()) return read_fresh(buffer);
  const auto count = static_cast<std::ptrdiff_t>(std::min(buffer.size(), peeked_.size()));
  std::copy_n(peeked_.begin(), count, buffer.begin());
  peeked_.erase(peeked_.begin(), peeked_.begin() + count);
  return static_cast<std::size_t>(count);
}

std::size_t InputStream::read_fresh(std::span<std::byte> buffer) {
  if (buffer.empty()) return 0;
  if (reader_) return reader_(buffer);
  if (decompressor_) {
    for (;;) {
      const std::size_t offered = unread_.size();
      if (const std::size_t got = decompressor_->decode(unread_, buffer)) return got;
      if (unread_.empty()) {
        if (!refill()) return 0;
      } else if (unread_.size() == offered) {
        throw CorruptInput("the compressed data is damaged");
      }
    }
  }
  if (unread_.empty()) return file_.descriptor() < 0 ? 0 : file_.read_some(buffer);
  const Bytes taken = clamped(unread_, 0, buffer.size());
  std::copy(taken.begin(), taken.end(), buffer.begin());
  unread_ = unread_.subspan(taken.size());
  return taken.size();
}

std::size_t InputStream::read(std::span<std::byte> buffer) {
  std::size_t filled = 0;
  while (const std::size_t got = read_some(buffer.subspan(filled))) filled += got;
  return filled;
}

std::string InputStream::read_all(std::uint64_t limit) {
  const auto check = [&](std::uint64_t size) {
    if (size > limit)
      throw Error(fmt::format("{}: larger than the limit of {} MiB", name(), limit / limits::kMebibyte));
    return size;
  };
  std::string content;
  if (!decompressor_ && file_.descriptor() >= 0) content.reserve(check(file_.size()));
  std::vector<std::byte> piece(kReadSize);
  while (const std::size_t got = read_some(piece)) {
    check(content.size() + got);
    content += as_text(Bytes(piece).first(got));
  }
  return content;
}

std::string read_small_file(const std::string& path) {
  try {
    return InputStream(File::open_regular(path)).read_all(64 * limits::kMebibyte);
  } catch (const Error&) {
    return {};
  }
}

}  // namespace perfsym::core
