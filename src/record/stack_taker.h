#pragma once

#include "record/interpreted_stacks.h"

namespace perfsym::core {

/// Makes a sample of a live thread that is not running.
class StackTaker {
 public:
  StackTaker(RecordWriter& writer, InterpretedStacks& interpreted) : writer_(writer), interpreted_(interpreted) {}

  /// `sample` has its registers. It adds none if the thread has moved meanwhile by `has_moved`.
  void add(RecordWriter::Sample sample, std::int32_t inner_tid, const std::function<bool()>& has_moved = {});
  /// For one that sleeps, without waking it. The event must have only the least registers.
  void add_sleeping(std::size_t event, const RecordWriter::Stamp& stamp);

 private:
  RecordWriter& writer_;
  InterpretedStacks& interpreted_;
  std::vector<std::byte> stack_ = std::vector<std::byte>(kLargestDump);
};

}  // namespace perfsym::core
