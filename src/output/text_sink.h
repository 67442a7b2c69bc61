#pragma once

#include <vector>

#include "base/output_file.h"
#include "base/text_buffer.h"
#include "profile/pipeline.h"

namespace perfsym::core {

/// For outputs in which each sample's text stands alone: it is made on any thread, and written in order.
class TextSink : public SampleSink {
 public:
  explicit TextSink(OutputFile& output) : output_(output) {}

  [[nodiscard]] bool is_ordered() const final { return true; }
  void prepare(unsigned /*workers*/, unsigned slots) override { slots_.resize(slots); }
  void commit(unsigned slot) final {
    output_.write(slots_[slot].text.view());
    slots_[slot].text.clear();
  }

 protected:
  TextBuffer& text_of(Seat seat) { return slots_[seat.slot].text; }

 private:
  struct alignas(64) Slot {
    TextBuffer text;
  };

  OutputFile& output_;
  std::vector<Slot> slots_;
};

/// Writes and empties `text` once it is worth a system call.
inline void write_if_large(TextBuffer& text, OutputFile& output) {
  if (text.size() < std::size_t{128} << 10U) return;
  output.write(text.view());
  text.clear();
}

}  // namespace perfsym::core
