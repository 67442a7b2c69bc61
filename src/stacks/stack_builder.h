#pragma once

#include "session/session.h"
#include "stacks/lookahead.h"
#include "unwind/unwinder.h"

namespace perfsym::core {

/// A sample with its stack, valid until its builder takes the next job.
struct StackedSample : Sample {
  const ThreadView* view = nullptr;
  const Stack* stack = nullptr;
};

/// For an address in a sample whose mode is not known, such as either end of a branch.
const AddressSpace& space_holding(const StackedSample& sample, RuntimeAddress address);
const Location& locate(const StackedSample& sample, RuntimeAddress address, LocationTable& locations);

/// Joins what a sample holds of its callers into one stack. Each thread has its own.
class StackBuilder {
 public:
  explicit StackBuilder(Session& session);

  /// Null if the filter rejects the sample. Throws CorruptInput. `later` are the jobs that follow.
  const StackedSample* build(const Job& job, std::span<const Job> later);

  /// From now on, notes the registers of each unwound frame of the last sample.
  void keep_trail(std::vector<Registers>* trail) { trail_ = trail; }
  /// That of the last sample's user code, or null.
  [[nodiscard]] const Architecture* user_architecture() const;

 private:
  void build_whole_stack(const Job& job);
  [[nodiscard]] const Location& sampled_location() const;
  /// Returns whether the chain's user part was deferred.
  bool add_chain(Words chain, CpuMode mode, bool skips_user_part);
  void add_link_register(const AddressSpace& space);
  void add_branch_records();
  void add_unwound_frames();
  bool add(const AddressSpace& space, CpuMode mode, std::uint64_t ip, bool is_return_address, FoundBy found_by);

  Session& session_;
  const SessionOptions& options_;
  SiteCache sites_;
  Lookahead lookahead_{sites_};
  std::array<const Architecture*, 2> architectures_;  ///< Of 64-bit and of 32-bit processes.
  bool is_architecture_named_;
  StackedSample sample_;
  Stack stack_;
  const UnwindRule* last_rule_ = nullptr;
  std::vector<Registers>* trail_ = nullptr;
};

}  // namespace perfsym::core
