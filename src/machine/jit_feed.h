#pragma once

#include "machine/replay_context.h"

namespace perfsym::core {

/// Plays a jitdump into an address space, in step with the recording's time.
class JitFeed {
 public:
  /// Whether a process announces its jitdump by mapping this file.
  static bool is_announcement(const MmapRecord& mmap);

  /// `announced` is the time of that mapping, or 0 if it was before the recording.
  JitFeed(ReplayContext& context, const Jitdump& dump, std::string_view path, std::uint64_t announced);

  [[nodiscard]] const Jitdump& dump() const { return dump_; }
  /// Takes in what a running runtime has written since.
  void read_on() { context_.catalog.read_on(dump_); }
  [[nodiscard]] bool is_due(std::uint64_t time) const { return next_ < dump_.arrivals.size() && due_time() <= time; }
  /// `owner` has the machine, pid and name for the changes.
  void advance(std::uint64_t time, Change owner, AddressSpace& space);

 private:
  [[nodiscard]] std::uint64_t due_time() const { return shares_clock_ ? converted(dump_.arrivals[next_].time) : 0; }
  [[nodiscard]] std::uint64_t converted(std::uint64_t time) const;
  void check_clock(std::uint64_t announced);

  ReplayContext& context_;
  const Jitdump& dump_;
  std::string_view path_;
  bool has_ticks_;
  bool shares_clock_ = false;
  std::uint64_t shift_ = 0;
  std::size_t next_ = 0;
  std::vector<const Image*> images_;
};

}  // namespace perfsym::core
