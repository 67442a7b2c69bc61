#include "diagnosis/thread_stacks.h"

#include <csignal>
#include <ranges>

#include "base/parts.h"
#include "base/text.h"
#include "samples/system_calls.h"

namespace perfsym::core {
namespace {

std::string signal_name(int signal) {
  // Those that leave a core.
  const std::map<int, std::string> names{{SIGQUIT, "QUIT"}, {SIGILL, "ILL"}, {SIGTRAP, "TRAP"}, {SIGABRT, "ABRT"},
                                         {SIGBUS, "BUS"},   {SIGFPE, "FPE"}, {SIGSEGV, "SEGV"}, {SIGXCPU, "XCPU"},
                                         {SIGXFSZ, "XFSZ"}, {SIGSYS, "SYS"}};
  return names.contains(signal) ? "SIG" + names.at(signal) : fmt::format("signal {}", signal);
}

/// Such as "a (3), b".
std::string counted_list(const std::vector<std::string>& words) {
  constexpr std::size_t kMost = 4;
  std::map<std::string, std::size_t> counts;
  for (const std::string& word : words) ++counts[word];
  std::vector<std::string> parts;
  parts.reserve(counts.size());
  for (const auto& [word, count] : counts)
    parts.push_back(count == 1 || counts.size() == 1 ? word : fmt::format("{} ({})", word, count));
  return fmt::format("{}{}", fmt::join(std::span(parts).first(std::min(kMost, parts.size())), ", "),
                     parts.size() > kMost ? ", ..." : "");
}

}  // namespace

ThreadStacks::ThreadStacks(const Snapshot& snapshot, Symbolizer& symbolizer)
    : snapshot_(snapshot), symbolizer_(symbolizer) {
  for (const Thread& thread : snapshot.threads) threads_[thread.tid] = &thread;
}

/// Other things are waited for in the same way, and have another word there.
std::int32_t ThreadStacks::holder_for(const Thread& thread, const Stack& stack) const {
  const auto locks = [&](const StackFrame& frame) {
    const std::string_view name = symbolizer_.resolve(*frame.location).function().name;
    return name.find("pthread_mutex_") != std::string_view::npos && name.find("lock") != std::string_view::npos;
  };
  return thread.awaited != 0 && std::ranges::any_of(stack.frames | std::views::take(5), locks) ? thread.awaited : 0;
}

void ThreadStacks::add(WorkerSlot /*worker_slot*/, const StackedSample& sample) {
  const std::lock_guard lock(mutex_);
  stacks_[sample.tid] = *sample.stack;
  if (const std::int32_t holder = holder_for(*threads_.at(sample.tid), *sample.stack); holder != 0)
    holders_[sample.tid] = holder;
}

std::string ThreadStacks::call_of(const Thread& thread) const {
  if (!thread.call || thread.call->number < 0) return "";
  std::string name;
  try {
    name = system_call_name(thread.registers && thread.registers->is_32_bit && snapshot_.architecture == "x86_64"
                                ? "i386"
                                : snapshot_.architecture,
                            static_cast<std::int32_t>(thread.call->number));
  } catch (const MissingPart&) {
    name.clear();
  }
  return name.empty() ? fmt::format("system call {}", thread.call->number) : name;
}

std::string ThreadStacks::state_of(const Thread& thread) const {
  if (thread.signal != 0)
    return "killed by " + signal_name(thread.signal) +
           (thread.fault_address ? fmt::format(" at address {:#x}", *thread.fault_address) : "");
  if (const auto holder = holders_.find(thread.tid); holder != holders_.end())
    return fmt::format("waiting for a mutex that thread {} holds", holder->second);
  const std::string call = call_of(thread);
  const std::string_view state = thread.state == 'D'                   ? "in disk sleep"
                                 : thread.state == 'T'                 ? "stopped"
                                 : thread.state == 'R' || call.empty() ? "running"
                                                                       : "waiting";
  return fmt::format("{}{}{}", state, call.empty() ? "" : " in ", call);
}

JsonObject ThreadStacks::keys_of(const StackedSample& sample) const {
  const Thread& thread = *threads_.at(sample.tid);
  JsonObject json;
  json.text_or_null("system_call", call_of(thread))
      .text_or_null("signal", thread.signal == 0 ? "" : signal_name(thread.signal));
  if (thread.state != 0) json.text("task_state", {&thread.state, 1});
  if (thread.fault_address) json.address("fault_address", *thread.fault_address);
  return json.number_or_null("mutex_holder", holder_for(thread, *sample.stack));
}

std::string ThreadStacks::heading_of(std::span<const Thread* const> threads) const {
  std::array<std::vector<std::string>, 3> words;
  for (const Thread* thread : threads) {
    words[0].push_back(std::to_string(thread->tid));
    words[1].push_back(printable(thread->comm));
    words[2].push_back(state_of(*thread));
  }
  return fmt::format("{} {} ({}): {}\n", threads.size() == 1 ? "Thread" : counted(threads.size(), "thread") + ":",
                     counted_list(words[0]), counted_list(words[1]), counted_list(words[2]));
}

std::string ThreadStacks::frames_of(const Stack& stack) const {
  std::string text;
  std::size_t number = 0;
  for (auto frame = stack.frames.begin(); frame != stack.frames.end();) {
    const Resolution& resolution = symbolizer_.resolve(*frame->location);
    const Image* image = frame->location->image;
    for (const SourceFrame& source : resolution.frames) {
      std::string line = source.name.empty() ? fmt::format("[unknown: {}]", name_of(resolution.reason_for(source)))
                                             : std::string(source.name);
      if (source.is_inlined) line += " (inlined)";
      if (is_inferred(frame->found_by)) line += fmt::format(" (inferred: {})", name_of(frame->found_by));
      if (!source.position.file.empty()) line += fmt::format(" at {}:{}", source.position.file, source.position.line);
      if (source.position.file.empty() && image != nullptr) line += fmt::format(" in {}", image->name());
      const bool has_address = !source.is_inlined && frame->found_by != FoundBy::interpreter;
      text += fmt::format("  #{:<3} {:14} {}\n", number++, has_address ? fmt::format("{:#x}", frame->ip.value) : "",
                          printable(line));
    }
    const auto other =
        std::find_if(frame, stack.frames.end(), [&](const StackFrame& outer) { return outer.ip != frame->ip; });
    const auto repeats = static_cast<std::size_t>(other - frame - 1);
    if (repeats > 2) text += fmt::format("       the same {} more times\n", repeats);
    if (repeats > 2) number += repeats * resolution.frames.size();
    frame = repeats > 2 ? other : frame + 1;
  }
  return is_cut(stack.end) ? fmt::format("{}       cut ({}): {}\n", text, name_of(stack.end), describe(stack.end))
                           : text;
}

std::string ThreadStacks::deadlocks() const {
  std::string text;
  for (const auto& [first, its_holder] : holders_) {
    // Each cycle is told from its lowest thread.
    std::vector<std::int32_t> path{first, its_holder};
    while (path.back() > first && holders_.contains(path.back()) && path.size() <= holders_.size())
      path.push_back(holders_.at(path.back()));
    if (path.back() == first)
      text += fmt::format("Deadlock: thread {} waits for a mutex of thread {}\n", first,
                          fmt::join(std::span(path).subspan(1), ", which waits for one of thread "));
  }
  return text;
}

std::string ThreadStacks::text() const {
  std::map<std::vector<std::uint64_t>, std::vector<const Thread*>> alike;
  for (const auto& [tid, stack] : stacks_) {
    std::vector<std::uint64_t> key{static_cast<std::uint64_t>(threads_.at(tid)->signal),
                                   static_cast<std::uint64_t>(stack.end)};
    for (const StackFrame& frame : stack.frames) key.push_back(frame.ip.value);
    alike[key].push_back(threads_.at(tid));
  }
  std::vector<std::vector<const Thread*>> groups;
  groups.reserve(alike.size());
  for (auto& [key, threads] : alike) groups.push_back(std::move(threads));
  // What is rare is more likely what is looked for.
  std::ranges::sort(groups, {}, [](const auto& threads) {
    return std::tuple(threads.front()->signal == 0, threads.size(), threads.front()->tid);
  });
  std::string text = fmt::format("Process {}: {}", snapshot_.pid, counted(stacks_.size(), "thread"));
  if (snapshot_.stopped_for != 0)
    text += fmt::format(", stopped for {:.1f} ms", static_cast<double>(snapshot_.stopped_for) / 1e6);
  text += "\n" + deadlocks();
  for (const auto& threads : groups) text += "\n" + heading_of(threads) + frames_of(stacks_.at(threads.front()->tid));
  return text;
}

}  // namespace perfsym::core
