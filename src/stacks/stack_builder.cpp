#include "stacks/stack_builder.h"

#include <sys/mman.h>

#include "stacks/unwinding_note.h"
#include "unwind/return_addresses.h"

namespace perfsym::core {
namespace {

CpuMode mode_of_context(std::uint64_t marker, CpuMode before) {
  switch (marker) {
    case PERF_CONTEXT_HV: return CpuMode::hypervisor;
    case PERF_CONTEXT_KERNEL: return CpuMode::kernel;
    case PERF_CONTEXT_USER: return CpuMode::user;
    case PERF_CONTEXT_GUEST_KERNEL: return CpuMode::guest_kernel;
    case PERF_CONTEXT_GUEST_USER: return CpuMode::guest_user;
    default: return before;
  }
}

}  // namespace

const AddressSpace& space_holding(const StackedSample& sample, RuntimeAddress address) {
  const AddressSpace& kernel = is_guest(sample.mode) ? sample.view->guest_kernel : sample.view->kernel;
  const AddressSpace& user = is_guest(sample.mode) ? sample.view->guest_user : sample.view->user;
  return address.value != 0 && user.find(address) == nullptr && kernel.find(address) != nullptr ? kernel : user;
}

const Location& locate(const StackedSample& sample, RuntimeAddress address, LocationTable& locations) {
  return locations.at(space_holding(sample, address), address, false);
}

StackBuilder::StackBuilder(CodeKnowledge& code, const Metadata& metadata, StackOptions options,
                           const SampleFilter& filter)
    : symbolizer_(code.symbolizer),
      metadata_(metadata),
      options_(std::move(options)),
      filter_(filter),
      sites_(code.locations, code.rules) {
  if (options_.undoes_skid && std::ranges::any_of(metadata.events.all(), &Event::is_precise))
    passes_.push_back(undo_skid(code.locations));
  options_.keeps_stack_pointers |= metadata.is_own();
  if (metadata.is_own()) passes_.push_back(add_interpreted_frames(sites_));
  if (options_.adds_tail_calls) passes_.push_back(add_tail_calls(code.tail_calls, sites_));
  if (metadata.is_own() && !options_.shows_interpreter) passes_.push_back(hide_interpreter());
  const std::string& name = metadata.architecture.empty() ? options_.architecture : metadata.architecture;
  architectures_ = {architecture_named(name, false), architecture_named(name, true)};
  is_architecture_named_ = !name.empty();
  sample_.stack = &stack_;
}

const StackedSample* StackBuilder::build(const Job& job, std::span<const Job> later) {
  if (options_.has_callers) lookahead_.advance(later);
  if (job.made != nullptr) {
    static_cast<Sample&>(sample_) = *job.made;
  } else {
    sample_.event = std::exchange(sampled_event_, nullptr);
    read_sample(job.record, sample_);
  }
  sampled_event_ = sample_.event;
  sample_.view = job.view;
  sample_.job = &job;
  if (filter_.looks_at_code() && !filter_.allows(sampled_location(), symbolizer_)) return nullptr;
  stack_.frames.clear();
  stack_.stack_pointers.clear();
  stack_.end = StackEnd::no_stack_recorded;
  if (options_.has_callers) build_whole_stack(job);
  const bool has_address =
      sample_.event->has(PERF_SAMPLE_IP) && (job.made == nullptr || sample_.mode != CpuMode::unknown);
  if (stack_.frames.empty() && has_address) stack_.frames.push_back({{sample_.ip}, &sampled_location()});
  if (has_address) {
    for (const std::unique_ptr<StackPass>& pass : passes_) pass->apply(sample_, stack_);
  }
  sample_.state = job.state;
  if (job.state != ThreadState::none) [[unlikely]] {
    sample_.time = job.start;
    if (stack_.frames.empty()) stack_.end = job.without_frames;
  }
  if (job.counted != nullptr) {
    sample_.event = job.counted;
    sample_.period = job.period;
  }
  return &sample_;
}

const Location& StackBuilder::sampled_location() const {
  return sites_.locations().at(sample_.view->space(sample_.mode), {sample_.ip}, is_kernel(sample_.mode));
}

void StackBuilder::build_whole_stack(const Job& job) {
  const Event& event = *sample_.event;
  const bool chain_has_user_part = !event.has(abi::AttrFlag::exclude_user_callchain);
  const bool unwinds = has_dump_to_unwind(sample_) || !sample_.unwinding_note.empty();
  const bool follows_branches = event.has_branch_call_stacks() && sample_.branches.size() > 0;
  if (event.has(PERF_SAMPLE_CALLCHAIN) || !sample_.call_chain.empty() || follows_branches)
    stack_.end = StackEnd::recorded;
  if (add_chain(sample_.call_chain, sample_.mode, unwinds) && !unwinds) {
    add_chain(job.deferred_chain, CpuMode::user, false);
    if (job.deferred_chain.empty()) stack_.end = StackEnd::no_user_chain;
  }
  if (stack_.end == StackEnd::depth_limit) return;
  if (stack_.frames.empty() && (unwinds || follows_branches) && is_kernel(sample_.mode) && options_.has_kernel_frames) {
    add(sample_.view->space(sample_.mode), sample_.mode, sample_.ip, false, FoundBy::sample);
  }
  if (!sample_.unwinding_note.empty()) {
    add_noted_frames(sample_, sample_.view->user, options_.max_frames, sites_, stack_);
  } else if (unwinds && !is_guest(sample_.mode)) {
    add_unwound_frames();
  } else if (follows_branches) {
    add_branch_records();
  } else if (event.has_stack_dumps() && !chain_has_user_part && sample_.mode == CpuMode::user &&
             stack_.frames.empty()) {
    // simpleperf unwinds as it records, and then has a chain in place of the registers.
    stack_.end = StackEnd::no_user_registers;
  }
}

bool StackBuilder::add(const AddressSpace& space, CpuMode mode, std::uint64_t ip, bool is_return_address,
                       FoundBy found_by) {
  if (stack_.frames.size() >= options_.max_frames) {
    stack_.end = StackEnd::depth_limit;
    return false;
  }
  last_rule_ = &sites_.add_frame(stack_, space, is_kernel(mode), {ip}, is_return_address, found_by);
  return true;
}

[[gnu::flatten]] bool StackBuilder::add_chain(Words chain, CpuMode mode, bool skips_user_part) {
  const AddressSpace* space = &sample_.view->space(mode);
  bool is_return_address = false;
  for (std::size_t index = 0; index < chain.size(); ++index) {
    const std::uint64_t entry = chain[index];
    if (entry >= PERF_CONTEXT_MAX) {
      if (entry == abi::kContextUserDeferred) return true;
      mode = mode_of_context(entry, mode);
      space = &sample_.view->space(mode);
      is_return_address = false;
      continue;
    }
    if (skips_user_part && mode == CpuMode::user) break;
    if (!options_.has_kernel_frames && mode == CpuMode::kernel) continue;
    if (!add(*space, mode, entry, is_return_address, stack_.frames.empty() ? FoundBy::sample : FoundBy::recorded_chain))
      break;
    if (!is_return_address && sample_.user_registers.is_present() && mode == CpuMode::user) [[unlikely]] {
      add_link_register(*space, index + 1 < chain.size() ? chain[index + 1] : 0);
    }
    is_return_address = !last_rule_->is_interrupt_entry;
  }
  return false;
}

/// The kernel follows frame records, and so misses the caller of a function that has not made one.
[[gnu::noinline]] void StackBuilder::add_link_register(const AddressSpace& space, std::uint64_t next_entry) {
  const Architecture* architecture = user_architecture();
  const auto link = architecture == nullptr ? std::nullopt : sample_.user_registers.get(architecture->return_address);
  if (!link || architecture != &kAarch64) return;
  const std::uint64_t caller = without_signature(*architecture, space, *link);
  if (last_rule_->return_address_is_in_link_register) {
    add(space, CpuMode::user, caller, true, FoundBy::link_register);
  } else if (last_rule_->kind == UnwindRule::Kind::frame_pointer && caller != next_entry &&
             leads_to_caller(*architecture, space, stack_.frames.back().ip, caller)) {
    add(space, CpuMode::user, caller, true, FoundBy::unruled_link);
  }
}

/// The processor's record of the open calls takes the place of a user chain that needs frame pointers.
void StackBuilder::add_branch_records() {
  const auto in_user_code =
      std::ranges::find_if(stack_.frames, [](const StackFrame& frame) { return !frame.location->is_in_kernel(); });
  if (in_user_code != stack_.frames.end()) stack_.frames.erase(in_user_code + 1, stack_.frames.end());
  if (stack_.frames.empty()) add(sample_.view->user, CpuMode::user, sample_.ip, false, FoundBy::sample);
  for (std::size_t index = 0; index < sample_.branches.size(); ++index) {
    const std::uint64_t call = sample_.branches[index].from;
    if (call == 0 || !add(sample_.view->user, CpuMode::user, call, false, FoundBy::branch_record)) break;
  }
}

const Architecture* StackBuilder::user_architecture() const {
  if (is_architecture_named_) return architectures_[sample_.user_registers.is_32_bit() ? 1 : 0];
  // A killed recorder has not written the architecture, but the code shows it.
  for (const Architecture* candidate : kArchitectures) {
    const auto ip = sample_.user_registers.get(candidate->sampled_instruction_pointer);
    const Mapping* mapping = ip ? sample_.view->user.find({*ip}) : nullptr;
    if (mapping != nullptr && mapping->image->machine() == candidate->elf_machine) return candidate;
  }
  constexpr std::uint64_t kX86Mask = 0xff0fff;
  return sample_.user_registers.mask == kX86Mask ? architecture_named("x86_64", sample_.user_registers.is_32_bit())
                                                 : nullptr;
}

void StackBuilder::add_unwound_frames() {
  const Architecture* architecture = user_architecture();
  if (architecture == nullptr || metadata_.order != std::endian::little) {
    stack_.end = StackEnd::unsupported_architecture;
    return;
  }
  const SampledRegisters& sampled = sample_.user_registers;
  UnwindRequest request{.architecture = *architecture,
                        .space = sample_.view->user,
                        .memory{0, sample_.stack_dump, sample_.stack_was_cut, &metadata_.stack_memory},
                        .max_frames = options_.max_frames,
                        .footprint = &lookahead_.footprint_for(sample_, *architecture),
                        .trail = trail_,
                        .keeps_stack_pointers = options_.stitches || options_.keeps_stack_pointers,
                        .upcoming = lookahead_.upcoming_dump()};
  const std::uint64_t word_mask = architecture->word_size == 8 ? UINT64_MAX : UINT32_MAX;
  std::size_t position = 0;
  for (std::uint64_t left = sampled.mask; left != 0; left &= left - 1, ++position) {
    const auto number = static_cast<std::size_t>(std::countr_zero(left));
    const int dwarf_number =
        number < architecture->sampled_registers.size() ? architecture->sampled_registers[number].dwarf_number : -1;
    if (dwarf_number >= 0)
      request.registers.set(static_cast<unsigned>(dwarf_number), sampled.values[position] & word_mask);
  }
  // A 64-bit kernel has the pc of a 32-bit Arm process where it has its own.
  auto ip = architecture == &kArm ? sampled.get(kAarch64.sampled_instruction_pointer) : std::nullopt;
  if (!ip) ip = sampled.get(architecture->sampled_instruction_pointer);
  if (!ip || !request.registers.has(architecture->stack_pointer)) {
    stack_.end = StackEnd::no_user_registers;
    return;
  }
  request.registers.instruction_pointer = *ip & word_mask;
  request.registers.vector_granules = static_cast<std::uint32_t>(sampled.get(kVectorGranules).value_or(0));
  request.memory.start = request.registers.values[architecture->stack_pointer];
  if (trail_ != nullptr) trail_->clear();
  const std::size_t first_unwound = stack_.frames.size();
  unwind(request, sites_, stack_);
  if (stack_.end == StackEnd::outside_dump && metadata_.is_own()) continue_by_chain(first_unwound);
}

/// Go's runtime, coroutines and signal handlers run on another stack than their callers. The kernel can follow frame
/// pointers to there. That is believed if its chain has also come by the last unwound frame.
[[gnu::noinline]] void StackBuilder::continue_by_chain(std::size_t first_unwound) {
  const Words chain = sample_.call_chain;
  std::size_t next = 0;
  while (next < chain.size() && chain[next++] != PERF_CONTEXT_USER) continue;
  bool is_in_step = false;
  for (const StackFrame& frame : std::span(stack_.frames).subspan(first_unwound)) {
    is_in_step = next < chain.size() && chain[next] == frame.ip.value;
    if (is_in_step) ++next;
  }
  const Architecture& architecture = *user_architecture();
  for (; is_in_step && next < chain.size(); ++next) {
    const std::uint64_t caller = without_signature(architecture, sample_.view->user, chain[next]);
    const Mapping* mapping = sample_.view->user.find({caller - 1});
    if (mapping == nullptr || (mapping->protection & PROT_EXEC) == 0 ||
        !add(sample_.view->user, CpuMode::user, caller, true, FoundBy::frame_pointer))
      return;
    if (!stack_.stack_pointers.empty()) stack_.stack_pointers.push_back(stack_.stack_pointers.back());
    if (trail_ != nullptr) trail_->emplace_back();
    if (last_rule_->kind == UnwindRule::Kind::stop && last_rule_->end == StackEnd::complete)
      stack_.end = StackEnd::complete;
  }
}

}  // namespace perfsym::core
