#include "pipeline/pipeline.h"

#include <condition_variable>

#include "base/error.h"
#include "base/interruption.h"
#include "base/parallel.h"
#include "base/stage_times.h"
#include "pipeline/head_start.h"

namespace perfsym::core {
namespace {

/// Another worker has failed, and tells why.
struct Abandoned {};

/// Lets batches be committed in order by whichever worker finishes the oldest.
class CommitQueue {
 public:
  CommitQueue(SampleSink& sink, unsigned slots) : sink_(sink), is_done_(slots) {}

  /// False if the run has been given up.
  bool wait_for_slot(std::uint64_t index) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_abandoned_ || !is_ordered_ || index - committed_ < is_done_.size(); });
    return !is_abandoned_;
  }

  void finish(unsigned slot) {
    if (!is_ordered_) return;
    const InStage stage(Stage::commit);
    std::unique_lock lock(mutex_);
    is_done_[slot] = true;
    if (std::exchange(is_committing_, true)) return;
    for (std::size_t oldest = committed_ % is_done_.size(); is_done_[oldest]; oldest = committed_ % is_done_.size()) {
      lock.unlock();
      sink_.commit(static_cast<unsigned>(oldest));
      lock.lock();
      is_done_[oldest] = false;
      ++committed_;
      changed_.notify_all();
    }
    is_committing_ = false;
  }

  /// Commits what a batch has so far, once all before it are committed.
  void commit_part(WorkerSlot worker_slot) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_abandoned_ || committed_ + 1 == worker_slot.batch; });
    if (is_abandoned_) throw Abandoned();
    lock.unlock();
    const InStage stage(Stage::commit);
    sink_.commit(worker_slot.slot);
  }

  void abandon() {
    const std::lock_guard lock(mutex_);
    is_abandoned_ = true;
    changed_.notify_all();
  }

 private:
  SampleSink& sink_;
  bool is_ordered_ = sink_.needs().order;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<bool> is_done_;
  std::uint64_t committed_ = 0;
  bool is_committing_ = false;
  bool is_abandoned_ = false;
};

class Pipeline {
 public:
  Pipeline(Workload workload, SampleSink& sink)
      : workload_(std::move(workload)), sink_(sink), slots_(2 * workload_.jobs), commits_(sink, slots_) {
    workload_.stacks.has_callers &= needs_.callers;
    stitcher_ = workload_.make_stitcher();
  }

  Tally run() {
    sink_.prepare(workload_.jobs, slots_);
    if (needs_.names && !workload_.source.filter().looks_at_code()) head_start_.emplace(workload_.code);
    run_on_threads(workload_.jobs, [this](unsigned worker) {
      try {
        const InStage stage(Stage::samples);
        work(worker);
      } catch (const Abandoned&) {
        return;
      } catch (...) {
        commits_.abandon();
        if (stitcher_) stitcher_->abandon();
        throw;
      }
    });
    note_pipeline_end();
    if (failures_ > 0) {
      Damage& damage = workload_.source.recording().damage();
      damage.note_corruption(first_failure_.position, first_failure_.cause);
      damage.corrupt_records += failures_ - 1;
    }
    return std::move(tally_);
  }

 private:
  struct Failure {
    std::uint64_t batch = UINT64_MAX;
    std::string position;
    std::string cause;
  };

  bool take_batch(Batch& batch) {
    if (head_start_) head_start_->load_files();
    const bool is_taken = replay_batch(batch);
    // Others may wait for this batch, so files come first only if its text needs them.
    if (head_start_ && (!is_taken || needs_.order)) head_start_->load_files();
    return is_taken;
  }

  /// Helps whoever has the turn. That is mostly so short that going to sleep would cost more than the wait.
  std::unique_lock<std::mutex> wait_for_turn() {
    constexpr int kMostIdleTries = 2000;
    std::unique_lock lock(replay_mutex_, std::try_to_lock);
    if (lock) return lock;
    const InStage waiting(Stage::waiting);
    for (int idle_tries = 0; idle_tries < kMostIdleTries;) {
      if (lock.try_lock()) return lock;
      if (workload_.source.recording().scan_ahead_aside()) {
        idle_tries = 0;
      } else {
        ++idle_tries;
        std::this_thread::yield();
      }
    }
    lock.lock();
    return lock;
  }

  bool replay_batch(Batch& batch) {
    const std::unique_lock lock = wait_for_turn();
    if (is_exhausted_ || !commits_.wait_for_slot(taken_)) return false;
    const InStage replaying(Stage::replay);
    is_exhausted_ = true;  // and stays so if the replay throws
    is_exhausted_ = !workload_.source.fill(batch, needs_.records);
    if (workload_.on_progress) workload_.on_progress(workload_.source.recording().progress());
    ++taken_;
    if (head_start_) head_start_->note_files_of(batch);
    return !is_exhausted_;
  }

  void work(unsigned worker) {
    std::unique_ptr<BatchBuilder> builder;
    Tally tally;
    for (Batch batch; take_batch(batch);) {
      check_interruption();
      if (!builder) builder = workload_.make_builder(stitcher_.get());
      builder->start(batch);
      const WorkerSlot worker_slot{worker, static_cast<unsigned>((batch.number() - 1) % slots_), batch.number()};
      for (const Job& job : batch.jobs()) {
        try {
          if (!job.is_sample()) {
            sink_.add_record(worker_slot, job.record, *job.view);
          } else if (const StackedSample* sample =
                         builder->sample(static_cast<std::size_t>(&job - batch.jobs().data()))) {
            tally.count(*sample->stack, sample->time,
                        sample->time + (sample->state == ThreadState::none ? 0 : sample->period));
            sink_.add(worker_slot, *sample);
            if (needs_.order && sink_.is_large(worker_slot.slot)) commits_.commit_part(worker_slot);
          }
        } catch (const CorruptInput& error) {
          note_failure({batch.number(),
                        job.chunk == nullptr ? "a traced sample" : job.chunk->describe(job.record.header()),
                        error.what()});
        }
      }
      batch.clear();
      tally.finish_batch();
      commits_.finish(worker_slot.slot);
      sink_.finish_batch(worker);
      if (!head_start_ || head_start_->is_done()) sink_.look_up_names();
    }
    const std::lock_guard lock(result_mutex_);
    tally_.add(tally);
  }

  void note_failure(Failure failure) {
    const std::lock_guard lock(result_mutex_);
    ++failures_;
    if (failure.batch < first_failure_.batch) first_failure_ = std::move(failure);
  }

  Workload workload_;
  SampleSink& sink_;
  SampleSink::Needs needs_ = sink_.needs();
  unsigned slots_;
  CommitQueue commits_;
  std::unique_ptr<Stitcher> stitcher_;
  std::optional<HeadStart> head_start_;
  std::mutex replay_mutex_;
  std::uint64_t taken_ = 0;
  bool is_exhausted_ = false;
  std::mutex result_mutex_;
  Tally tally_;
  std::uint64_t failures_ = 0;
  Failure first_failure_;
};

}  // namespace

Tally run_pipeline(Workload workload, SampleSink& sink) { return Pipeline(std::move(workload), sink).run(); }

}  // namespace perfsym::core
