#include "cli/run/targets.h"

#include <fmt/format.h>

#include <csignal>

#include "base/text.h"

namespace perfsym::core {

void declare_targets(CommandLine& line, RecorderOptions& options) {
  line.option("-p,--pid", "PID,...", "Record these processes and their children until they end, or until Ctrl-C",
              [&](const std::string& text) {
                for (const std::string_view pid : split(text, ','))
                  options.pids.push_back(static_cast<pid_t>(number_in(pid, 1, INT32_MAX)));
              });
  line.flag("-a,--all-cpus", "Record the whole machine", options.takes_machine);
  line.option(
      "-e,--event", "EVENT,...", "What to sample, as perf names it (default: cpu-clock)", [&](const std::string& text) {
        // In perf's own syntax, a comma may also lie within an event.
        for (const std::string_view name : split(text, text.find_first_of("/{") == std::string::npos ? ',' : '\0'))
          options.events.emplace_back(name);
      });
  line.option("-F,--freq", "HZ", "Samples in a second of running (default: 999)",
              [&](const std::string& text) { options.rate = number_in(text, 1, 1'000'000); });
  line.option("-c,--count", "N", "Take a sample at every Nth event, and not at a rate",
              [&](const std::string& text) { options.period = number_in(text, 1, INT64_MAX); });
}

void check_targets(const RecorderOptions& options, const std::vector<std::string>& command) {
  if (options.pids.empty() ? command.empty() && !options.takes_machine : !command.empty() || options.takes_machine)
    throw UsageError("give either a command, after -- if there are options for perf, or -p PID");
  for (const pid_t pid : options.pids) {
    if (kill(pid, 0) != 0 && errno == ESRCH) throw FileError(fmt::format("process {}", pid), errno);
  }
}

}  // namespace perfsym::core
