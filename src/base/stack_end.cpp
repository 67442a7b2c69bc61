#include "base/stack_end.h"

#include "base/reason.h"

namespace perfsym::core {
namespace {

std::pair<std::string_view, std::string_view> words_for(StackEnd end) {
  const auto as_for = [](Reason reason) { return std::pair(name_of(reason), describe(reason)); };
  switch (end) {
    case StackEnd::complete: return {"complete", "the outermost function was reached"};
    case StackEnd::recorded: return {"recorded", "the chain is as the kernel recorded it"};
    case StackEnd::no_stack_recorded: return {"no-stack-recorded", "the recording has no call graphs"};
    case StackEnd::dump_too_small: return {"dump-too-small", "the stack goes on past the end of its dump"};
    case StackEnd::outside_dump: return {"outside-dump", "the next frame lies in memory that was not dumped"};
    case StackEnd::no_user_registers:
      return {"no-user-registers", "the sample lacks a register that the next step needs"};
    case StackEnd::no_user_chain: return {"no-user-chain", "the deferred user part of the chain never came"};
    case StackEnd::no_mapping: return as_for(Reason::no_mapping);
    case StackEnd::file_missing: return as_for(Reason::file_missing);
    case StackEnd::file_unreadable: return as_for(Reason::file_unreadable);
    case StackEnd::build_id_mismatch: return as_for(Reason::build_id_mismatch);
    case StackEnd::file_mismatch: return as_for(Reason::file_mismatch);
    case StackEnd::no_unwind_rule:
      return {"no-unwind-rule", "the code has no unwind rule, and no plausible frame pointer"};
    case StackEnd::bad_unwind_rule: return {"bad-unwind-rule", "the unwind rule is damaged, or leads nowhere"};
    case StackEnd::unsupported_architecture:
      return {"unsupported-architecture", "stack dumps of this architecture cannot be unwound"};
    case StackEnd::unreadable_frames: return {"unreadable-frames", "the interpreter's outer frames could not be read"};
    case StackEnd::stitched:
      return {"stitched", "the dump was too small, and other samples of the thread show the rest"};
    case StackEnd::never_ran: return {"never-ran", "the thread did not run during the recording, so it has no stack"};
    case StackEnd::before_recording:
      return {"before-recording", "the wait began before the recording, so it has no stack"};
    case StackEnd::lost_records: return {"lost-records", "records are missing, so what the thread did is unknown"};
    case StackEnd::depth_limit: return {"depth-limit", "the stack is deeper than the limit"};
  }
  return {"", ""};
}

}  // namespace

std::string_view name_of(StackEnd end) { return words_for(end).first; }
std::string_view describe(StackEnd end) { return words_for(end).second; }

}  // namespace perfsym::core
