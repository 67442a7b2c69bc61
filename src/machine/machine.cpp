#include "machine/machine.h"

#include <fmt/format.h>
#include <sys/mman.h>

#include "base/text.h"

namespace perfsym::core {

[[gnu::noinline]] const std::shared_ptr<Machine::Process>& Machine::process(std::int32_t pid) {
  std::shared_ptr<Process>& known = processes_[pid];
  if (!known) known = std::make_shared<Process>(Process{.pid = pid});
  return known;
}

Machine::Thread& Machine::thread(std::int32_t pid, std::int32_t tid) {
  const auto found = threads_.find(tid);
  // A task that is far into its exit has no pid any more.
  if (found != threads_.end() && (found->second.process->pid == pid || (pid == -1 && tid != -1))) return found->second;
  return start_thread(tid, process(pid));
}

[[gnu::noinline]] Machine::Thread& Machine::start_thread(std::int32_t tid, std::shared_ptr<Process> process,
                                                         std::optional<std::string_view> comm) {
  ++process->threads;
  Thread& thread = threads_[tid];
  if (thread.process) leave_process(thread);
  if (!comm) comm = tid == 0 ? "swapper" : context_.catalog.keep(fmt::format(":{}", tid));
  thread = {*comm, std::move(process), nullptr, ++threads_started_};
  return thread;
}

void Machine::leave_process(Thread& thread) {
  const auto listed = processes_.find(thread.process->pid);
  // A thread of id -1 stands for any thread of any process, so it does not end one.
  const bool is_stand_in = thread.comm == ":-1";
  if (--thread.process->threads == 0 && !is_stand_in && listed != processes_.end() && listed->second == thread.process)
    processes_.erase(listed);
}

Change Machine::change_of(const Process& process, Change::Kind kind, std::uint64_t time) const {
  return {.kind = kind, .time = time, .machine = id_, .pid = process.pid, .comm = process.comm};
}

[[gnu::noinline]] void Machine::catch_up(Process& process, std::uint64_t time) {
  for (JitFeed& feed : process.jit_feeds) {
    feed.read_on();
    if (feed.is_due(time)) feed.advance(time, change_of(process, Change::Kind::code_placed, time), process.space);
  }
  std::erase_if(process.rewrites, [&](const Rewrite& rewrite) {
    if (rewrite.time > time) return false;
    Change change = change_of(process, Change::Kind::mmap, rewrite.time);
    for (const Mapping& mapping : process.space.mapped().overlapping({0}, {UINT64_MAX})) {
      if (mapping.image != rewrite.earlier) continue;
      (change.mapping = mapping).image = rewrite.later;
      context_.changes.apply(change, process.space);
    }
    return true;
  });
}

void Machine::map(Process& process, const Mapping& mapping, std::uint64_t time) {
  const auto apply = [&](const Mapping& piece) {
    Change change = change_of(process, Change::Kind::mmap, time);
    change.mapping = piece;
    context_.changes.apply(change, process.space);
  };
  // Mappings from before the recording are listed by address, and then the first need not be the program.
  if (process.awaits_program && mapping.image->kind() == Image::Kind::file) {
    process.program = mapping.image;
    process.awaits_program = false;
  }
  if (mapping.image == process.program && (mapping.protection & PROT_EXEC) != 0) process.text.insert(mapping);
  if (mapping.image->kind() != Image::Kind::generated) return apply(mapping);
  process.has_anonymous_code = true;
  RuntimeAddress done = mapping.start;
  for (const Mapping& text : process.text.overlapping(mapping.start, mapping.end)) {
    if (done < text.start) apply(mapping.part(done, text.start));
    Mapping copy = mapping.part(text.start, text.end);
    copy.image = &context_.catalog.copy_of_text(*text.image);
    copy.offset = text.offset_of(copy.start);
    apply(copy);
    done = copy.end;
  }
  if (done < mapping.end || done == mapping.start) apply(mapping.part(done, mapping.end));
}

void Machine::on_mmap(const MmapRecord& mmap, std::uint64_t time) {
  if (is_kernel(mmap.mode)) {
    kernel_.on_mmap(mmap, time);
    return;
  }
  Process& owner = *thread(mmap.pid, mmap.tid).process;
  catch_up(owner, time);
  Mapping mapping = context_.files.user_mapping(mmap, files_);
  if (const Rewrite* rewrite = files_.is_guest() ? nullptr : context_.rewrites.after(mmap, *mapping.image, time)) {
    mapping.image = rewrite->earlier;
    owner.rewrites.push_back(*rewrite);
  }
  map(owner, mapping, time);
  if (!JitFeed::is_announcement(mmap)) return;
  const Jitdump* dump = context_.catalog.jitdump(mmap.path, mmap.pid, std::string(folder_of(context_.recording_path)));
  const auto plays_it = [&](const JitFeed& feed) { return &feed.dump() == dump; };
  if (dump != nullptr && std::ranges::none_of(owner.jit_feeds, plays_it))
    owner.jit_feeds.emplace_back(context_, *dump, mapping.path, time);
}

void Machine::on_comm(const CommRecord& comm, std::uint64_t time) {
  Thread& named = thread(comm.pid, comm.tid);
  named.comm = context_.catalog.keep(comm.name);
  named.view.reset();
  Process& owner = *named.process;
  if (comm.pid == comm.tid) owner.comm = named.comm;
  if (!comm.is_exec) return;
  // The thread that calls exec takes over the id of the leader, whose exit has just been recorded.
  named.serial = ++threads_started_;
  owner.jit_feeds.clear();
  owner.awaits_program = true;
  owner.text = {};
  context_.changes.apply(change_of(owner, Change::Kind::exec, time), owner.space);
}

/// A child may add code to that memory, and then names it in a map of its own.
void Machine::inherit_anonymous_code(Process& child) {
  for (Mapping mapping : child.space.mapped().overlapping({0}, {UINT64_MAX})) {
    if (dynamic_cast<const PerfMapImage*>(mapping.image) == nullptr) continue;
    mapping.image = &context_.catalog.anonymous_code({files_, child.pid, mapping.start, mapping.image});
    child.space.map(mapping);
    child.has_anonymous_code = true;
  }
}

void Machine::on_fork(const TaskRecord& fork, std::uint64_t time) {
  if (fork.is_synthesized) {
    const auto parent = threads_.find(fork.parent_tid);
    const std::string_view inherited =
        parent == threads_.end() || threads_.contains(fork.tid) ? "" : parent->second.comm;
    Thread& described = thread(fork.pid, fork.tid);
    if (!inherited.empty() && !inherited.starts_with(':')) described.comm = inherited;
    return;
  }
  const Thread parent = thread(fork.parent_pid, fork.parent_tid);
  if (fork.pid == fork.tid && fork.pid != fork.parent_pid) {
    catch_up(*parent.process, time);
    auto child = std::make_shared<Process>(Process{.pid = fork.pid,
                                                   .comm = parent.comm,
                                                   .program = parent.process->program,
                                                   .text = parent.process->text,
                                                   .rewrites = parent.process->rewrites});
    Change change = change_of(*child, Change::Kind::fork, time);
    change.parent_pid = fork.parent_pid;
    context_.changes.apply(change, child->space, parent.process->space);
    if (parent.process->has_anonymous_code) inherit_anonymous_code(*child);
    processes_[fork.pid] = std::move(child);
  }
  const bool is_named = parent.comm != fmt::format(":{}", fork.parent_tid);
  start_thread(fork.tid, process(fork.pid), is_named ? std::optional(parent.comm) : std::nullopt);
}

void Machine::on_exit(const TaskRecord& exit) {
  // Samples can follow a thread's exit, so it is forgotten only much later.
  constexpr std::size_t kRemembered = 4096;
  if (const auto found = threads_.find(exit.tid); found != threads_.end())
    exited_.emplace_back(exit.tid, found->second.serial);
  if (exited_.size() <= kRemembered) return;
  const auto [tid, serial] = exited_.front();
  exited_.pop_front();
  if (const auto found = threads_.find(tid); found != threads_.end() && found->second.serial == serial) {
    leave_process(found->second);
    threads_.erase(found);
  }
}

std::int32_t Machine::pid_of(std::int32_t tid) const {
  const auto found = threads_.find(tid);
  return found == threads_.end() ? -1 : found->second.process->pid;
}

void Machine::finish() {
  kernel_.sampled_space();
  const std::map<std::int32_t, std::shared_ptr<Process>> in_order(processes_.begin(), processes_.end());
  for (const auto& [pid, process] : in_order) catch_up(*process, UINT64_MAX);
}

[[gnu::flatten]] const ViewRef& Machine::view(std::int32_t pid, std::int32_t tid, std::uint64_t time,
                                              KernelSpace* guest) {
  Thread& sampled = thread(pid, tid);
  Process& owner = *sampled.process;
  if (!owner.jit_feeds.empty() || !owner.rewrites.empty()) catch_up(owner, time);
  const ThreadView* last = sampled.view.get();
  if (last == nullptr || last->user.version() != owner.space.version() ||
      last->kernel.version() != kernel_.space().version() ||
      (guest != nullptr && last->guest_kernel.version() != guest->space().version())) {
    renew_view(sampled, guest);
  }
  return sampled.view;
}

[[gnu::noinline]] void Machine::renew_view(Thread& thread, KernelSpace* guest) {
  ThreadView fresh{.comm = thread.comm, .user = thread.process->space, .kernel = kernel_.sampled_space()};
  if (guest != nullptr) fresh.guest_kernel = guest->sampled_space();
  if (id_ != kHostMachine) {
    fresh.guest_user = fresh.user;
    fresh.guest_kernel = fresh.kernel;
  }
  thread.view = std::make_shared<const ThreadView>(std::move(fresh));
}

}  // namespace perfsym::core
