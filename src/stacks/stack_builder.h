#pragma once

#include "code/code_knowledge.h"
#include "samples/sample_filter.h"
#include "stacks/lookahead.h"
#include "stacks/stack_pass.h"
#include "unwind/unwinder.h"

namespace perfsym::core {

struct StackOptions {
  bool has_callers = true;  ///< If not, a stack is only the sampled address.
  bool undoes_skid = true;  ///< If not, a chain starts where it was recorded to, as perf prints it.
  bool stitches = false;
  bool adds_tail_calls = false;
  bool keeps_stack_pointers = false;
  bool shows_interpreter = false;
  bool has_kernel_frames = true;
  std::size_t max_frames = limits::kStackDepth;
  std::string architecture;  ///< For a recording that names none.
};

/// For an address in a sample whose mode is not known, such as either end of a branch.
const AddressSpace& space_holding(const StackedSample& sample, RuntimeAddress address);
const Location& locate(const StackedSample& sample, RuntimeAddress address, LocationTable& locations);

/// Joins what a sample holds of its callers into one stack. Each thread has its own.
class StackBuilder {
 public:
  StackBuilder(CodeKnowledge& code, const Metadata& metadata, StackOptions options, const SampleFilter& filter);

  /// Null if the filter rejects the sample. Throws CorruptInput. `later` are the jobs that follow.
  const StackedSample* build(const Job& job, std::span<const Job> later);

  /// Gives away the last sample's stack, and takes the memory of another.
  void swap_stack(Stack& other) { std::swap(stack_, other); }
  /// From now on, notes the registers of each unwound frame of the last sample.
  void keep_trail(std::vector<Registers>* trail) { trail_ = trail; }
  /// That of the last sample's user code, or null.
  [[nodiscard]] const Architecture* user_architecture() const;

 private:
  void build_whole_stack(const Job& job);
  [[nodiscard]] const Location& sampled_location() const;
  /// Returns whether the chain's user part was deferred.
  bool add_chain(Words chain, CpuMode mode, bool skips_user_part);
  void add_link_register(const AddressSpace& space, std::uint64_t next_entry);
  void add_branch_records();
  void add_unwound_frames();
  void continue_by_chain(std::size_t first_unwound);
  bool add(const AddressSpace& space, CpuMode mode, std::uint64_t ip, bool is_return_address, FoundBy found_by);

  Symbolizer& symbolizer_;
  const Metadata& metadata_;
  StackOptions options_;
  const SampleFilter& filter_;
  SiteCache sites_;
  Lookahead lookahead_{sites_};
  std::vector<std::unique_ptr<StackPass>> passes_;
  std::array<const Architecture*, 2> architectures_;  ///< Of 64-bit and of 32-bit processes.
  bool is_architecture_named_;
  StackedSample sample_;
  const Event* sampled_event_ = nullptr;  ///< The one whose fields `sample_` holds, though it may count for another.
  Stack stack_;
  const UnwindRule* last_rule_ = nullptr;
  std::vector<Registers>* trail_ = nullptr;
};

}  // namespace perfsym::core
