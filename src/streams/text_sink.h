#pragma once

#include <algorithm>
#include <mutex>
#include <vector>

#include "base/output_file.h"
#include "base/text_buffer.h"
#include "pipeline/pipeline.h"

namespace perfsym::core {

/// For outputs in which each sample's text stands alone: it is made on any thread, and written in order.
class TextSink : public SampleSink {
 public:
  explicit TextSink(OutputFile& output) : output_(output) {}

  void prepare(unsigned /*workers*/, unsigned slots) override { slots_.resize(slots); }
  [[nodiscard]] bool is_large(unsigned slot) const final {
    constexpr std::size_t kMostInOne = std::size_t{3} << 20U;
    constexpr std::size_t kMostInAll = std::size_t{64} << 20U;
    return slots_[slot] && slots_[slot]->size() > std::min(kMostInOne, kMostInAll / slots_.size());
  }
  void commit(unsigned slot) final {
    std::unique_ptr<TextBuffer> text = std::move(slots_[slot]);
    if (!text) return;
    output_.write(text->view());
    text->clear();
    const std::lock_guard lock(mutex_);
    spare_.push_back(std::move(text));
  }

 protected:
  TextBuffer& text_of(WorkerSlot worker_slot) {
    if (!slots_[worker_slot.slot]) slots_[worker_slot.slot] = take_buffer();
    return *slots_[worker_slot.slot];
  }

 private:
  /// The one that was written last is still in the cache, and most slots never need one of their own.
  std::unique_ptr<TextBuffer> take_buffer() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) return std::make_unique<TextBuffer>();
    std::unique_ptr<TextBuffer> text = std::move(spare_.back());
    spare_.pop_back();
    return text;
  }

  OutputFile& output_;
  std::vector<std::unique_ptr<TextBuffer>> slots_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<TextBuffer>> spare_;
};

}  // namespace perfsym::core
