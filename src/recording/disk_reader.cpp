#include "recording/disk_reader.h"

#include <sys/resource.h>

#include <system_error>
#include <utility>

#include "base/address.h"
#include "base/limits.h"

namespace perfsym::core {

std::uint64_t DiskReader::bytes_read() {
  constexpr std::uint64_t kBlockSize = 512;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return kBlockSize * static_cast<std::uint64_t>(usage.ru_inblock);
}

void DiskReader::follow(std::uint64_t offset) {
  const std::lock_guard lock(mutex_);
  offset_ = std::max(offset_, offset);
  if (thread_.joinable()) {
    moved_.notify_one();
    return;
  }
  // Less than this is a folder or a piece of a binary.
  const std::uint64_t before = std::exchange(bytes_read_, bytes_read());
  if (offset_ >= file_.bytes().size() || bytes_read_ - before < limits::kMebibyte) return;
  try {
    thread_ = std::jthread([this](const std::stop_token& token) { run(token); });
  } catch (const std::system_error&) {
    return;  // out of threads, the workers wait for the disk themselves
  }
}

void DiskReader::stop() {
  std::jthread ending;  // it is joined after the lock is released
  const std::lock_guard lock(mutex_);
  offset_ = std::max<std::uint64_t>(offset_, file_.bytes().size());
  ending.swap(thread_);
}

void DiskReader::run(const std::stop_token& token) {
  constexpr std::uint64_t kStep = 2 * limits::kMebibyte;
  constexpr std::uint64_t kLead = 128 * limits::kMebibyte;
  for (std::uint64_t at = 0; at < file_.bytes().size(); at += kStep) {
    std::unique_lock lock(mutex_);
    moved_.wait(lock, token, [&] { return at < offset_ + kLead; });
    if (token.stop_requested()) return;
    at = std::max(at, align_up(offset_, kStep));
    lock.unlock();
    // Touching one page has the system read all of the step, and start on the next.
    const Bytes step = clamped(file_.bytes(), at, kStep);
    file_.fetch(clamped(step, 0, 1));
    file_.evict(step);
  }
}

}  // namespace perfsym::core
