#include <map>

#include "samples/timing.h"

namespace perfsym::core {
namespace {

class SmoothStates final : public Transform {
 public:
  void add(const PendingSample& stretch) override {
    const Job& job = stretch.job;
    if (ends_wait(job.state)) return next->add(stretch);
    Open& open = open_[stretch.id.tid];
    if (job.made == nullptr) {  // it has a stack
      release(open);
      open = {};
      return next->add(stretch);
    }
    Job& last = open.pending.job;
    const bool follows = open.view && last.start + last.period == job.start && open.view->comm == job.view->comm;
    // Otherwise a thread that is only ever brief would seem never to change.
    open.taken_in += job.state == last.state ? 0 : job.period;
    if (follows && (job.state == last.state || (job.period < kBriefStretch && open.taken_in < last.period / 10))) {
      last.period += job.period;
      return;
    }
    release(open);
    open = {stretch, *stretch.view};
  }

  void finish() override {
    for (auto& [tid, open] : open_) release(open);
  }

 private:
  /// Its sample is made, so it needs no chunk.
  struct Open {
    PendingSample pending;
    ViewRef view;
    std::uint64_t taken_in = 0;
  };

  void release(Open& open) {
    open.pending.view = &open.view;
    if (open.view) next->add(open.pending);
  }

  std::map<std::int32_t, Open> open_;
};

}  // namespace

std::unique_ptr<Transform> smooth_states() { return std::make_unique<SmoothStates>(); }

}  // namespace perfsym::core
