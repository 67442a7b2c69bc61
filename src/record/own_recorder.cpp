#include <condition_variable>
#include <future>
#include <thread>

#include "base/limits.h"
#include "record/capture.h"

namespace perfsym::core {
namespace {

/// Captures on a thread of its own, so that the kernel's buffers never wait for the reader.
class OwnRecorder : public Recorder {
 public:
  explicit OwnRecorder(RecorderOptions options) : options_(std::move(options)) {
    std::promise<void> started;
    std::future<void> outcome = started.get_future();
    thread_ = std::jthread(
        [this, started = std::move(started)](const std::stop_token& token) mutable { run(token, started); });
    outcome.get();
  }

  std::size_t read(std::span<std::byte> buffer) override {
    if (unread_.empty()) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return !queued_.empty() || has_ended_; });
      taken_.clear();
      taken_.swap(queued_);
      unread_ = taken_;
    }
    const std::size_t size = unread_.copy(reinterpret_cast<char*>(buffer.data()), buffer.size());
    unread_.remove_prefix(size);
    return size;
  }

  void stop() override { thread_.request_stop(); }
  [[nodiscard]] bool has_ended() const override { return has_ended_; }
  void finish() override {
    thread_ = {};
    if (failure_) std::rethrow_exception(failure_);
  }
  [[nodiscard]] std::set<std::int32_t> survivors() const override {
    const std::lock_guard lock(mutex_);
    return survivors_;
  }
  [[nodiscard]] std::uint64_t last_activity() const override { return last_activity_; }
  [[nodiscard]] std::optional<int> taken_status() const override { return taken_status_; }

 private:
  void run(const std::stop_token& token, std::promise<void>& started) {
    std::optional<Capture> capture;
    try {
      description = capture.emplace(options_, diagnostics).description;
      started.set_value();
      while (capture->step() && !token.stop_requested()) {
        if (capture->has_round()) pass_on(*capture);
      }
      capture->finish();
      taken_status_ = capture->taken_status();
      pass_on(*capture);
    } catch (const std::exception&) {
      capture ? static_cast<void>(failure_ = std::current_exception())
              : started.set_exception(std::current_exception());
    }
    const std::lock_guard lock(mutex_);
    has_ended_ = true;
    changed_.notify_all();
  }

  void pass_on(Capture& capture) {
    constexpr std::size_t kLongestQueue = 32 * limits::kMebibyte;
    std::string& bytes = capture.writer.bytes;
    last_activity_ = capture.last_activity;
    const std::lock_guard lock(mutex_);
    survivors_ = capture.survivors();
    if (queued_.size() > kLongestQueue) drop_samples(capture.writer);
    if (queued_.empty()) queued_.swap(bytes);
    queued_ += bytes;
    bytes.clear();
    changed_.notify_all();
  }

  /// The other records stay, as all later samples need them.
  static void drop_samples(RecordWriter& writer) {
    std::uint64_t dropped = 0;
    const std::string all = std::exchange(writer.bytes, {});
    for (Bytes rest = as_bytes(all); !rest.empty();) {
      const Bytes record = rest.first(load<std::uint16_t>(&rest[offsetof(perf_event_header, size)]));
      rest = rest.subspan(record.size());
      if (load<std::uint32_t>(record.data()) == PERF_RECORD_SAMPLE)
        ++dropped;
      else
        writer.bytes += as_text(record);
    }
    if (dropped > 0) writer.add_loss(monotonic_time(), dropped);
  }

  RecorderOptions options_;
  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::string queued_;
  std::string taken_;
  std::string_view unread_;
  std::set<std::int32_t> survivors_;
  std::atomic<bool> has_ended_ = false;
  std::atomic<std::uint64_t> last_activity_ = 0;
  std::optional<int> taken_status_;
  std::exception_ptr failure_;
  std::jthread thread_;
};

}  // namespace

std::shared_ptr<Recorder> start_own_recorder(const RecorderOptions& options) {
  return std::make_shared<OwnRecorder>(options);
}

}  // namespace perfsym::core
