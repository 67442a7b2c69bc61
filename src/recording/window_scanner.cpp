#include "recording/window_scanner.h"

#include <thread>

#include "base/error.h"
#include "base/stage_times.h"
#include "recording/record_splitter.h"
#include "recording/sample.h"

namespace perfsym::core {

WindowScanner::WindowScanner(std::shared_ptr<MappedFile> file, const EventTable& events, std::endian order)
    : file_(std::move(file)),
      events_(events),
      order_(order),
      windows_(file_->content.bytes().size() / MappedFile::kWindowSize + 1) {}

bool WindowScanner::scan_next() {
  constexpr std::size_t kMostWindowsAhead = 4;
  std::size_t index = claimed_;
  do {
    if (index >= std::min(windows_.size(), reached_ + 1 + kMostWindowsAhead)) return false;
  } while (!claimed_.compare_exchange_weak(index, index + 1));
  const InStage stage(Stage::scan);
  try {
    scan(index);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the reader meets it again, and reports it
  }
  std::ranges::reverse(windows_[index].stretches);
  windows_[index].is_scanned = true;
  return true;
}

std::optional<Stretch> WindowScanner::take(const std::byte* position) {
  const std::size_t index = file_->offset_of(position) / MappedFile::kWindowSize;
  if (index > reached_) {
    if (windows_[reached_].is_scanned) windows_[reached_].stretches = std::vector<Stretch>();
    // A piece of trace may span many windows.
    std::size_t claimed = claimed_;
    while (claimed < index && !claimed_.compare_exchange_weak(claimed, index)) {
    }
    reached_ = index;
  }
  while (!windows_[index].is_scanned) {
    if (!scan_next()) std::this_thread::yield();
  }
  std::vector<Stretch>& stretches = windows_[index].stretches;
  while (!stretches.empty() && stretches.back().bytes.data() < position) stretches.pop_back();
  if (stretches.empty() || stretches.back().bytes.data() != position) return std::nullopt;
  return std::move(stretches.back());
}

[[gnu::flatten, gnu::noinline]] void WindowScanner::scan(std::size_t index) {
  const std::uint64_t first = file_->offset_of(file_->records.data());
  const std::uint64_t start = std::max(first, index * MappedFile::kWindowSize);
  const std::uint64_t end = std::max(start, (index + 1) * MappedFile::kWindowSize);
  const Bytes window = clamped(file_->records, start - first, end - start);
  file_->disk.follow(end);
  file_->content.fetch(window);

  std::vector<Stretch>& stretches = windows_[index].stretches;
  SortedRun run;
  const std::byte* run_start = nullptr;
  const auto close_run = [&](const std::byte* run_end) {
    if (!run.empty()) stretches.push_back({{run_start, run_end}, run});
    run.clear();
  };
  RecordSplitter splitter(window.subspan(guess_first_record(window)), order_);
  for (Record record; splitter.next(record);) {
    const bool is_timed = record.type <= abi::kCallchainDeferred && identify(record, events_);
    if (is_timed && !run.empty() && extend_run(run, record)) continue;
    close_run(record.header());
    run_start = record.header();
    if (is_timed) run.emplace_back(record);
  }
  close_run(splitter.unread().data());
}

[[gnu::noinline]] std::size_t WindowScanner::guess_first_record(Bytes window) const {
  // The unused part of a stack dump holds older records of the ring, so the latest within one record's length counts.
  std::size_t best = window.size();
  std::uint64_t latest = 0;
  for (std::size_t at = 0, end = std::min<std::size_t>(window.size(), UINT16_MAX); at < end; at += 8) {
    const std::uint64_t time = time_of_likely_record(window.subspan(at));
    if (time <= latest) continue;
    if (std::exchange(latest, time) == 0) end = at + load<std::uint16_t>(&window[at + 6], order_);
    best = at;
  }
  return best;
}

std::uint64_t WindowScanner::time_of_likely_record(Bytes bytes) const {
  constexpr int kRecordsInRow = 3;
  Bytes rest = bytes;
  for (int count = 0; count < kRecordsInRow; ++count) {
    if (rest.size() < abi::kRecordHeaderSize) return 0;
    const auto type = load<std::uint32_t>(rest.data(), order_);
    const auto size = load<std::uint16_t>(&rest[6], order_);
    const bool is_known = type != 0 && type <= (count == 0 ? abi::kCallchainDeferred : abi::kLastToolRecord);
    if (!is_known || size == 0 || size % 8 != 0 || size > rest.size()) return 0;
    rest = rest.subspan(size);
  }
  try {
    Record record;
    return RecordSplitter(bytes, order_).next(record) && identify(record, events_) ? record.time : 0;
  } catch (const CorruptInput&) {
    return 0;
  }
}

}  // namespace perfsym::core
