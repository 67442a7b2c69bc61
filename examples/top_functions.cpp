// Counts a recording's samples by their innermost function: top_functions PERF.DATA [SYMFS]

#include <perfsym/perfsym.hpp>

#include <iostream>
#include <map>

int main(int count, char** arguments) try {
  perfsym::Recording recording(count > 1 ? arguments[1] : "perf.data", {.symfs = count > 2 ? arguments[2] : ""});

  std::map<std::string_view, int> samples;
  for (const perfsym::Sample& sample : recording) {
    if (sample.frames.empty()) continue;
    const perfsym::Frame& innermost = sample.frames.front();
    ++samples[innermost.sym.empty() ? innermost.reason : innermost.sym];
  }

  std::multimap<int, std::string_view, std::greater<>> ranking;
  for (const auto& [name, total] : samples) ranking.emplace(total, name);
  for (const auto& [total, name] : ranking) std::cout << total << ' ' << name << '\n';
  for (const std::string& warning : recording.warnings()) std::cerr << warning << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
