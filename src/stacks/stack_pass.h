#pragma once

#include "code/code_knowledge.h"
#include "samples/job.h"
#include "unwind/site_cache.h"

namespace perfsym::core {

/// A sample with its stack, valid until its builder takes the next job.
struct StackedSample : Sample {
  const ThreadView* view = nullptr;
  const Stack* stack = nullptr;
  const Job* job = nullptr;
};

/// Mends a sample's stack once its frames are found. Each thread has its own.
class StackPass {
 public:
  virtual ~StackPass() = default;
  virtual void apply(const StackedSample& sample, Stack& stack) = 0;
};

/// Makes the sample's own address the innermost frame, where the chain was taken a few instructions later. In those
/// the thread may have called, returned or entered the kernel.
std::unique_ptr<StackPass> undo_skid(LocationTable& locations);
/// Puts the frames that were read from an interpreter among the native ones.
std::unique_ptr<StackPass> add_interpreted_frames(SiteCache& sites);
/// Takes out what such frames stand for: the interpreter's loop, and its way from one call to the next.
std::unique_ptr<StackPass> hide_interpreter();
/// Puts back the frames of functions that have jumped away.
std::unique_ptr<StackPass> add_tail_calls(TailCallPaths& paths, SiteCache& sites);

}  // namespace perfsym::core
