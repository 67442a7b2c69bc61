#pragma once

#include "base/once_table.h"
#include "unwind/frame_table.h"
#include "unwind/rule.h"

namespace perfsym::core {

/// The unwind rule of each location, worked out once. Safe on any thread.
class RuleBook {
 public:
  /// The architecture of the recorded kernel, or null. Not while the book is in use.
  void set_kernel(const Architecture* kernel) { kernel_ = kernel; }

  const UnwindRule& rule(const Location& location) {
    return *rules_.get(location.id, [&] { return &keep(derive(location, nullptr)); });
  }
  /// The start and size of the unwind entry that covers an address, which is one function or a cold part of one.
  std::optional<Symbol> extent_at(const Image& image, ElfAddress address);
  /// The rule in words, with where it comes from.
  std::string explain(const Location& location);

  /// Whether signal handlers return to this very location.
  static bool is_signal_trampoline(const Location& location);
  /// Whether a return address at this very location is no call's, but was planted at the bottom of a fiber's stack.
  bool is_fiber_exit(const Location& location);

 private:
  struct Tables {
    Lazy<FrameTable> eh_frame;
    Lazy<FrameTable> debug_frame;
  };
  using Found = FoundRow;

  /// A program has few distinct rules, and one copy of each stays in the cache.
  const UnwindRule& keep(UnwindRule rule);
  UnwindRule derive(const Location& location, std::string* explanation);
  std::optional<Found> find_in_tables(const Image& image, ElfAddress address);
  static std::optional<Found> find_in_other_tables(const Tables& tables, const Image& image, ElfAddress address);
  static std::optional<Found> infer(const Image& image, ElfAddress address, const Architecture& architecture);
  bool is_entry_code(const Image& image, ElfAddress address);

  const Architecture* kernel_ = nullptr;
  OnceTable<const UnwindRule*> rules_;
  std::mutex mutex_;
  std::deque<UnwindRule> distinct_rules_;
  HashMap<std::array<std::uint64_t, 7>, const UnwindRule*> rules_by_content_;
  OnceTable<std::unique_ptr<Tables>> tables_;
};

}  // namespace perfsym::core
