#include "recording/records_ahead.h"

#include <system_error>

#include "base/limits.h"
#include "base/parallel.h"
#include "base/stage_times.h"

namespace perfsym::core {

[[gnu::noinline]] bool RecordsAhead::start(Record& record) {
  may_start_ = false;
  try {
    thread_ = std::jthread([this](const std::stop_token& token) { read_ahead(token); });
    move_off_this_cpu(thread_);
  } catch (const std::system_error&) {
    return stream_->next(record);
  }
  is_ahead_ = true;
  return take(record);
}

[[gnu::noinline]] bool RecordsAhead::take(Record& record) {
  if (next_ == group_.records.size()) {
    if (taken_.empty()) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [this] { return !ready_.empty(); });
      taken_ = std::move(ready_.front());
      ready_.pop_front();
      changed_.notify_all();
    }
    group_ = std::move(taken_.front());
    taken_.pop_front();
    next_ = 0;
  }
  if (group_.records.empty()) {
    thread_.join();
    is_ahead_ = false;
    if (group_.failure) std::rethrow_exception(group_.failure);
    return false;
  }
  record = group_.records[next_++];
  return true;
}

bool RecordsAhead::hand_over(std::deque<Group>& groups, const std::stop_token& token) {
  constexpr std::size_t kMostReady = 32;
  std::unique_lock lock(mutex_);
  if (!changed_.wait(lock, token, [this] { return ready_.size() < kMostReady; })) return false;
  ready_.push_back(std::exchange(groups, {}));
  changed_.notify_all();
  return !token.stop_requested();
}

void RecordsAhead::read_ahead(const std::stop_token& token) {
  const InStage stage(Stage::inflate);
  std::deque<Group> groups;
  std::exception_ptr failure;
  try {
    std::size_t bytes = 0;
    for (Record record; stream_->next(record);) {
      if (groups.empty() || groups.back().chunk != stream_->chunk())
        groups.push_back({stream_->chunk(), stream_->offset()});
      groups.back().records.push_back(record);
      bytes += sizeof(record) + record.body.size();
      if (bytes < limits::kMebibyte) continue;
      if (!hand_over(groups, token)) return;
      bytes = 0;
    }
  } catch (...) {
    failure = std::current_exception();
  }
  groups.push_back({.failure = failure});
  hand_over(groups, token);
}

}  // namespace perfsym::core
