#include <array>

#include "cli/command.h"

namespace perfsym::core {

std::span<const CommandEntry> all_commands() {
  static constexpr auto kCommands = std::to_array<CommandEntry>({
      {"run", "Record a program, and show its profile", make_run_command},
      {"stacks", "Print what each thread of a process or of a core is doing", make_stacks_command},
      {"view", "Write one page to explore a recording, and open it", make_view_command},
      {"browse", "Explore a recording in the terminal", make_browse_command},
      {"top", "Watch where a running program spends its time", make_top_command},
      {"flamegraph", "Draw a flame graph as a page or a picture", make_flamegraph_command},
      {"report", "Rank functions, lines, threads and more, or show trees of calls", make_report_command},
      {"diff", "Compare recordings, and tell changes from noise", make_diff_command},
      {"compare", "Record two commands in turns, and say where one is slower", make_compare_command},
      {"waits", "Rank where threads wait, and say who ended it", make_waits_command},
      {"latency", "Time system calls and probed functions, and show the slowest", make_latency_command},
      {"annotate", "List the lines and instructions of a function with their cost", make_annotate_command},
      {"script", "Print each sample as perf script does", make_script_command},
      {"export", "Write the samples for another tool: a viewer, SQL or a compiler", make_export_command},
      {"disasm", "List the instructions in a CoreSight trace", make_disasm_command},
      {"doctor", "Say why frames are unknown or stacks are cut, and what to do", make_doctor_command},
      {"explain", "Show how an address or a stack is resolved, step by step", make_explain_command},
      {"maps", "Show what was mapped where", make_maps_command},
      {"compact", "Write a recording with call chains in place of its stack dumps", make_compact_command},
      {"archive", "Pack a recording with the files that it needs", make_archive_command},
      {"buildid-list", "List the build ids in a recording", make_buildid_list_command},
      {"addr2line", "Give the functions and lines of addresses in a file", make_addr2line_command},
      {"help", "Show help, the man page or shell completion", make_help_command},
  });
  return kCommands;
}

}  // namespace perfsym::core
