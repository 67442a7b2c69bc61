#pragma once

#include <deque>

#include "machine/jit_feed.h"
#include "machine/kernel_space.h"

namespace perfsym::core {

/// All that a sample needs to know of its thread, as it was at that moment. Any thread may read it.
struct ThreadView {
  /// Empty for a hypervisor, whose code is never recorded.
  [[nodiscard]] const AddressSpace& space(CpuMode mode) const {
    switch (mode) {
      case CpuMode::user: return user;
      case CpuMode::kernel: return kernel;
      case CpuMode::guest_user: return guest_user;
      case CpuMode::guest_kernel: return guest_kernel;
      default: return kNothing;
    }
  }

  static inline const AddressSpace kNothing;

  std::string_view comm;
  AddressSpace user;
  AddressSpace kernel;
  AddressSpace guest_user;
  AddressSpace guest_kernel;
};

using ViewRef = std::shared_ptr<const ThreadView>;

/// The threads, processes and kernel of a host or of one guest.
class Machine {
 public:
  Machine(ReplayContext& context, std::int32_t id)
      : context_(context), id_(id), kernel_(context, id), files_{id, id == kHostMachine ? "" : kernel_.root()} {}

  void on_mmap(const MmapRecord& mmap, std::uint64_t time);
  void on_comm(const CommRecord& comm, std::uint64_t time);
  void on_fork(const TaskRecord& fork, std::uint64_t time);
  void on_exit(const TaskRecord& exit);
  /// Plays what is left of the jitdumps.
  void finish();

  KernelSpace& kernel() { return kernel_; }
  /// -1 if the thread is not known.
  [[nodiscard]] std::int32_t pid_of(std::int32_t tid) const;
  /// `guest` is the guest that the thread is running, if any. The reference is valid until the next call of a method.
  const ViewRef& view(std::int32_t pid, std::int32_t tid, std::uint64_t time, KernelSpace* guest = nullptr);

 private:
  struct Process {
    std::int32_t pid = 0;
    std::string_view comm;
    AddressSpace space;
    bool awaits_program = false;
    bool has_anonymous_code = false;
    const Image* program = nullptr;  ///< The first file that it mapped after its exec.
    MappingTree text;                ///< The executable mappings of that.
    std::vector<JitFeed> jit_feeds;
    std::vector<Rewrite> rewrites;  ///< Those of its files that are still to come.
    std::size_t threads = 0;
  };
  struct Thread {
    std::string_view comm;
    std::shared_ptr<Process> process;
    ViewRef view;
    std::uint64_t serial = 0;
  };

  Thread& thread(std::int32_t pid, std::int32_t tid);
  /// Without a `comm`, it goes by its id.
  Thread& start_thread(std::int32_t tid, std::shared_ptr<Process> process, std::optional<std::string_view> comm = {});
  void renew_view(Thread& thread, KernelSpace* guest);
  void leave_process(Thread& thread);
  const std::shared_ptr<Process>& process(std::int32_t pid);
  [[nodiscard]] Change change_of(const Process& process, Change::Kind kind, std::uint64_t time) const;
  void map(Process& process, const Mapping& mapping, std::uint64_t time);
  void inherit_anonymous_code(Process& child);
  /// Makes the changes up to then that have no record: those of its jitdumps, and of its files.
  void catch_up(Process& process, std::uint64_t time);

  ReplayContext& context_;
  std::int32_t id_;
  KernelSpace kernel_;
  FileSystem files_;
  HashMap<std::int32_t, Thread> threads_;
  HashMap<std::int32_t, std::shared_ptr<Process>> processes_;
  std::deque<std::pair<std::int32_t, std::uint64_t>> exited_;
  std::uint64_t threads_started_ = 0;
};

}  // namespace perfsym::core
