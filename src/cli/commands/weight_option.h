#pragma once

#include <optional>

#include "options/command_line.h"
#include "session/session.h"
#include "store/profile.h"

namespace perfsym::core {

inline void declare_weight(CommandLine& line, std::optional<Weight>& weight, std::string_view usual) {
  line.choice("--weight", "samples|period",
              "Count samples, or add up their periods (default: " + std::string(usual) + ")",
              [&weight](std::size_t index) { weight = static_cast<Weight>(index); });
}

/// The weight of a stack in folded output.
class StackWeightOption {
 public:
  void declare(CommandLine& line) { declare_weight(line, chosen_, "samples; period with --wall and --off-cpu"); }

  [[nodiscard]] bool is_given() const { return chosen_.has_value(); }
  [[nodiscard]] Weight value(const SessionOptions& session) const {
    return chosen_.value_or(session.samples.timing != Timing::none ? Weight::period : Weight::samples);
  }

 private:
  std::optional<Weight> chosen_;
};

}  // namespace perfsym::core
