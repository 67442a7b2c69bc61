#include "base/stage_times.h"

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <ctime>
#include <utility>

#include "base/file.h"

namespace perfsym::core {
namespace {

constexpr std::array kStageNames{"start (serial)",          "inflate records (serial)", "replay (serial)",
                                 "stitch (serial)",         "write in order (serial)",  "merge and write (serial)",
                                 "unwind, name and format", "find and sort records",    "other parallel work",
                                 "wait for a turn"};

std::array<std::atomic<std::uint64_t>, kStageNames.size()> stage_nanoseconds{};
thread_local Stage present_stage = Stage::start;
thread_local std::uint64_t stage_began = 0;

Stage enter_stage(Stage next) {
  static const bool is_wanted = !environment("PERFSYM_STATS").empty() && environment("PERFSYM_STATS") != "0";
  if (timespec time{}; is_wanted && clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time) == 0) {
    const auto now = static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
    stage_nanoseconds[static_cast<std::size_t>(present_stage)] += now - std::exchange(stage_began, now);
  }
  return std::exchange(present_stage, next);
}

}  // namespace

InStage::InStage(Stage stage) : outer_(enter_stage(stage)) {}
InStage::~InStage() { enter_stage(outer_); }

void note_pipeline_end() { enter_stage(Stage::finish); }

std::string stage_times_text() {
  enter_stage(present_stage);
  std::string text;
  std::array<double, 2> sums{};
  for (std::size_t stage = 0; stage < kStageNames.size(); ++stage) {
    const double milliseconds = static_cast<double>(stage_nanoseconds[stage]) / 1e6;
    if (milliseconds > 0) text += fmt::format("{:10.1f} ms  {}\n", milliseconds, kStageNames[stage]);
    if (static_cast<Stage>(stage) != Stage::waiting)
      sums[static_cast<Stage>(stage) < Stage::samples ? 0 : 1] += milliseconds;
  }
  return text.empty() ? ""
                      : fmt::format("perfsym: CPU time by stage\n{}serial share: {:.1f}%\n", text,
                                    100 * sums[0] / (sums[0] + sums[1]));
}

}  // namespace perfsym::core
