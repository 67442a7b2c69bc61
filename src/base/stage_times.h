#pragma once

#include <cstdint>
#include <string>

namespace perfsym::core {

/// What a thread is doing. Those before `samples` are done by one thread at a time.
enum class Stage : std::uint8_t {
  start,
  inflate,
  replay,
  stitch,
  commit,
  finish,
  samples,
  scan,
  other_parallel,
  waiting
};

/// Charges this thread's CPU time to a stage while it lives, if PERFSYM_STATS is set. Stages nest.
class InStage {
 public:
  explicit InStage(Stage stage);
  InStage(const InStage&) = delete;
  InStage& operator=(const InStage&) = delete;
  ~InStage();

 private:
  Stage outer_;
};

/// From now on, what the main thread does alone counts as finishing.
void note_pipeline_end();
/// "" unless PERFSYM_STATS is set.
std::string stage_times_text();

}  // namespace perfsym::core
