#include "unwind/unwinder.h"

#include <sys/mman.h>

#include "unwind/expression.h"
#include "unwind/return_addresses.h"

namespace perfsym::core {
namespace {

/// Turns the registers of a frame into those of its caller. Each step returns false once it has set `end`.
class Walk {
 public:
  Walk(const UnwindRequest& request, bool tracks_all)
      : architecture_(request.architecture),
        space_(request.space),
        memory_(request.memory),
        registers_(request.registers),
        tracks_all_(tracks_all),
        kept_((tracks_all ? ~(1U << architecture_.return_address) : 1U << architecture_.frame_pointer) |
              (architecture_.has_link_register ? 1U << architecture_.return_address : 0)) {}

  [[nodiscard]] const Registers& registers() const { return registers_; }
  [[nodiscard]] StackEnd end() const { return end_; }
  [[nodiscard]] std::uint64_t stack_pointer() const { return registers_.values[architecture_.stack_pointer]; }

  /// How the last step without a rule was made.
  [[nodiscard]] FoundBy guessed_by() const { return guessed_by_; }

  /// Returns whether the address had a signature in bits that most systems use for addresses.
  [[gnu::noinline]] bool clear_low_signature() {
    const std::uint64_t cleared = without_signature(architecture_, space_, registers_.instruction_pointer);
    return std::exchange(registers_.instruction_pointer, cleared) != cleared;
  }

  /// With `-X perf`, CPython enters its evaluation loop through a copy of a stub that has one word of frame, and no
  /// rule.
  [[gnu::noinline]] bool leave_python_stub(const Stack& stack) {
    const Symbol* callee = stack.frames[stack.frames.size() - 2].location->symbol();
    if (architecture_.elf_machine != EM_X86_64 || callee == nullptr ||
        !callee->name.starts_with("_PyEval_EvalFrameDefault") ||
        stack.frames.back().location->image->kind() != Image::Kind::generated ||
        present(architecture_.frame_pointer) == stack_pointer())
      return false;
    const auto caller = memory_.read(stack_pointer() + 8, 8);
    if (!caller || !call_returning_to(architecture_, space_, *caller)) return false;
    registers_.instruction_pointer = *caller;
    registers_.set(architecture_.stack_pointer, stack_pointer() + 16);
    guessed_by_ = FoundBy::call_site;
    return true;
  }

  /// HotSpot's interpreter moves the return address to make room for its locals, and keeps its caller's stack pointer
  /// below its frame pointer.
  [[gnu::noinline]] void undo_java_interpreter(const Stack& stack) {
    constexpr std::uint64_t kBelowStackPointer = 24;
    const Symbol* callee = stack.frames[stack.frames.size() - 2].location->symbol();
    if (callee == nullptr || callee->name != "Interpreter") return;
    if (const auto saved = memory_.read(stack_pointer() - kBelowStackPointer, 8); saved > stack_pointer())
      registers_.set(architecture_.stack_pointer, *saved);
  }

  /// Whether the rule may read a register that this walk has not kept up to date.
  [[nodiscard]] bool lacks_registers_for(const UnwindRule& rule) const {
    if (rule.kind != UnwindRule::Kind::offsets) return rule.kind == UnwindRule::Kind::general && !tracks_all_;
    return rule.cfa_register != architecture_.stack_pointer && rule.cfa_register != architecture_.frame_pointer &&
           !tracks_all_;
  }

  /// `was_called` is false for the sampled frame and for one that a signal interrupted.
  bool step(const UnwindRule& rule, bool was_called) {
    const std::uint64_t old_stack_pointer = stack_pointer();
    const std::uint64_t old_ip = registers_.instruction_pointer;
    if (!apply(rule, was_called)) return false;
    registers_.instruction_pointer &= architecture_.address_mask;
    if (registers_.instruction_pointer == 0 && !rule.is_signal_frame) return stop(StackEnd::complete);
    const bool is_leaf =
        !was_called && stack_pointer() == old_stack_pointer && registers_.instruction_pointer != old_ip;
    return stack_pointer() > old_stack_pointer || is_leaf || rule.is_signal_frame || stop(StackEnd::bad_unwind_rule);
  }

  bool has_guessed = false;  ///< Though it had a rule.

 private:
  bool stop(StackEnd end) {
    end_ = end;
    return false;
  }

  /// Why a read at `address` has failed.
  [[nodiscard]] StackEnd end_at(std::uint64_t address) const {
    // No frame is as large as this, so what lies further away is another stack.
    constexpr std::uint64_t kLargestFrame = std::uint64_t{8} << 20U;
    return memory_.was_cut && address - memory_.start < memory_.bytes.size() + kLargestFrame ? StackEnd::dump_too_small
                                                                                             : StackEnd::outside_dump;
  }

  bool apply(const UnwindRule& rule, bool was_called) {
    if (rule.kind == UnwindRule::Kind::offsets) [[likely]] {
      return apply_offsets(rule);
    }
    if (rule.kind == UnwindRule::Kind::general)
      return rule.row->holds_only_in_body && !was_called ? apply_doubtful_row(*rule.row) : apply_row(*rule.row);
    if (rule.kind == UnwindRule::Kind::signal_context) return apply_signal_context();
    if (rule.kind == UnwindRule::Kind::hotspot) return apply_inferred_offsets(rule);
    if (rule.kind != UnwindRule::Kind::frame_pointer) return stop(rule.end);
    if (!was_called && (architecture_.has_link_register ? leave_by_link_register() : leave_by_call_site())) return true;
    return follow_frame_pointer();
  }

  bool apply_offsets(const UnwindRule& rule) {
    std::uint64_t cfa = registers_.values[rule.cfa_register] + rule.cfa_offset;
    if (!registers_.has(rule.cfa_register) && !find_cfa_by_frame_pointer(rule, cfa) &&
        !find_cfa_by_call_site(rule, cfa))
      return stop(missing_register_);
    const std::uint32_t return_bit = 1U << architecture_.return_address;
    std::uint32_t known = registers_.known & kept_;
    for (unsigned index = 0, count = tracks_all_ ? rule.saved_count : rule.essential_count; index < count; ++index) {
      const auto [offset, number] = rule.saved[index];
      const std::uint64_t slot = cfa + offset;
      // In an epilogue the rule still names a slot that has been popped. The register has its value again.
      if (slot < stack_pointer()) continue;
      // Joining both kinds of read in one optional stalls the processor's store forwarding.
      if (memory_.holds(slot, architecture_.word_size)) [[likely]] {
        registers_.values[number] = memory_.read_held(slot, architecture_.word_size);
        known |= 1U << number;
      } else if (const auto value = memory_.read_elsewhere(slot, architecture_.word_size)) {
        registers_.values[number] = *value;
        known |= 1U << number;
      } else {
        missing_register_ = end_at(slot);
        known &= ~(1U << number);
      }
    }
    if ((known & return_bit) == 0) return stop(missing_register_);
    registers_.instruction_pointer = registers_.values[architecture_.return_address];
    registers_.known = architecture_.has_link_register ? known & ~return_bit : known;
    registers_.set(architecture_.stack_pointer, cfa);
    return true;
  }

  [[gnu::noinline]] bool apply_inferred_offsets(const UnwindRule& rule) {
    if (!apply_offsets(rule)) return false;
    guessed_by_ = FoundBy::call_site;
    has_guessed = true;
    return follows_code(registers_.instruction_pointer) || stop(StackEnd::no_unwind_rule);
  }

  [[nodiscard]] bool follows_code(std::uint64_t return_address) const {
    const Mapping* target = space_.find({without_signature(architecture_, space_, return_address) - 1});
    return target != nullptr && (target->protection & PROT_EXEC) != 0;
  }

  /// After a step by frame pointer, AArch64's stack pointer is unknown. But x29 points at where this frame saved x29.
  bool find_cfa_by_frame_pointer(const UnwindRule& rule, std::uint64_t& cfa) const {
    if (rule.cfa_register != architecture_.stack_pointer || !registers_.has(architecture_.frame_pointer)) return false;
    for (unsigned index = 0; index < rule.saved_count; ++index) {
      if (rule.saved[index].number != architecture_.frame_pointer) continue;
      cfa = frame_record().value_or(0) - rule.saved[index].offset;
      return true;
    }
    return false;
  }

  /// Of a thread that sleeps, the kernel tells only the stack pointer and the instruction pointer. Its frame record is
  /// the nearest whose return address follows a call of this function, or else a call that may have led to it.
  [[gnu::noinline]] bool find_cfa_by_call_site(const UnwindRule& rule, std::uint64_t& cfa) {
    constexpr std::uint64_t kLargestFrame = 16384;
    const auto start = function_start(space_, {registers_.instruction_pointer});
    if (missing_register_ != StackEnd::no_user_registers || rule.cfa_register != architecture_.frame_pointer ||
        architecture_.word_size != 8 || architecture_.frame_record_offset != 0 || !start)
      return false;
    std::optional<std::uint64_t> record;
    for (std::uint64_t slot = align_up(stack_pointer(), 16);
         slot - stack_pointer() < kLargestFrame && memory_.holds(slot, 16); slot += 16) {
      const std::uint64_t caller = without_signature(architecture_, space_, memory_.read(slot + 8, 8).value_or(0));
      const auto call = call_returning_to(architecture_, space_, caller);
      const bool calls_it = call && call->distance && caller + *call->distance == start->value;
      if (calls_it || (call && !record && (!call->distance || is_plt_entry(space_, {caller + *call->distance}))))
        record = slot;
      if (calls_it) break;
    }
    if (record) cfa = *record + rule.cfa_offset;
    has_guessed = record.has_value();
    guessed_by_ = FoundBy::call_site;
    return has_guessed;
  }

  std::optional<std::uint64_t> value_of(Bytes expression, std::optional<std::uint64_t> first) {
    const Evaluation result = evaluate(expression, first, registers_, memory_, architecture_.word_size);
    if (result.status == Evaluation::Status::done) return result.value;
    if (result.status == Evaluation::Status::outside_memory) missing_register_ = end_at(result.value);
    if (result.status == Evaluation::Status::damaged) missing_register_ = StackEnd::bad_unwind_rule;
    return std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint64_t> present(unsigned number) const {
    return registers_.has(number) ? std::optional(registers_.values[number]) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::uint64_t> frame_record() const {
    const auto pointer = present(architecture_.frame_pointer);
    return pointer && architecture_.frame_record_offset ? std::optional(*pointer + *architecture_.frame_record_offset)
                                                        : std::nullopt;
  }

  std::optional<std::uint64_t> recover(unsigned number, const RegisterRule& rule, std::uint64_t cfa, bool is_kept) {
    using enum RegisterRule::Kind;
    std::optional<std::uint64_t> slot;
    switch (rule.kind) {
      case unmentioned: return is_kept ? present(number) : std::nullopt;
      case undefined: return std::nullopt;
      case same: return present(number);
      case in_register: return present(static_cast<unsigned>(rule.number));
      case is_offset: return cfa + rule.number;
      case is_expression: return value_of(rule.expression(), cfa);
      case at_offset: slot = cfa + rule.number; break;
      case at_expression: slot = value_of(rule.expression(), cfa); break;
    }
    if (!slot) return std::nullopt;
    if (*slot < stack_pointer()) return is_kept ? present(number) : std::nullopt;
    const auto value = memory_.read(*slot, architecture_.word_size);
    if (!value) missing_register_ = end_at(*slot);
    return value;
  }

  [[gnu::noinline]] bool apply_row(const FrameRow& row) {
    std::optional<std::uint64_t> cfa =
        row.cfa_expression.empty() ? present(row.cfa_register) : value_of(row.cfa_expression, std::nullopt);
    if (!cfa) return stop(missing_register_);
    if (row.cfa_expression.empty()) *cfa += row.cfa_offset;
    Registers caller{.vector_granules = registers_.vector_granules};
    for (unsigned number = 0; number < kRegisterCount; ++number) {
      const bool is_kept =
          number != architecture_.stack_pointer && (architecture_.has_link_register || number != row.return_address);
      if (const auto value = recover(number, row.registers[number], *cfa, is_kept)) caller.set(number, *value);
    }
    if (!caller.has(row.return_address)) return stop(missing_register_);
    caller.instruction_pointer = caller.values[row.return_address];
    if (architecture_.has_link_register) caller.known &= ~(1U << row.return_address);
    if (!caller.has(architecture_.stack_pointer)) caller.set(architecture_.stack_pointer, *cfa);
    registers_ = caller;
    return true;
  }

  /// The sample may lie in a prologue or an epilogue, where the row is wrong, so the result must look like a caller.
  [[gnu::noinline]] bool apply_doubtful_row(const FrameRow& row) {
    const auto start = function_start(space_, {registers_.instruction_pointer});
    const std::uint64_t link = present(architecture_.return_address).value_or(0) & architecture_.address_mask;
    if (!apply_row(row)) return false;
    const std::uint64_t caller = registers_.instruction_pointer & architecture_.address_mask;
    const auto call = caller == link ? std::nullopt : call_returning_to(architecture_, space_, link);
    const bool link_knows_better = call && call->distance && start && link + *call->distance == start->value;
    const bool is_return_address = call_returning_to(architecture_, space_, caller) ||
                                   architecture_.is_signal_trampoline(code_at(space_, {caller}));
    return (!link_knows_better && is_return_address) || stop(StackEnd::no_unwind_rule);
  }

  bool apply_signal_context() {
    if (!registers_.has(architecture_.stack_pointer)) return stop(missing_register_);
    const std::uint64_t context = stack_pointer() + architecture_.signal_context_offset.value_or(0);
    const auto saved = [&](unsigned number) { return memory_.read(context + std::uint64_t{8} * number, 8); };
    const auto interrupted = saved(architecture_.signal_context_counter);
    if (!interrupted || !saved(0)) return stop(end_at(context));
    for (unsigned number = 0; number < kRegisterCount; ++number) registers_.set(number, saved(number).value_or(0));
    registers_.instruction_pointer = *interrupted;
    return true;
  }

  /// A leaf that has made no frame record would lose its caller to a step by frame pointer.
  [[gnu::noinline]] bool leave_by_link_register() {
    const std::uint64_t link =
        without_signature(architecture_, space_, present(architecture_.return_address).value_or(0));
    const auto saved = memory_.read(frame_record().value_or(0) + 8, 8);
    if ((saved && without_signature(architecture_, space_, *saved) == link) ||
        !leads_to_caller(architecture_, space_, {registers_.instruction_pointer}, link))
      return false;
    registers_.known &= 1U << architecture_.frame_pointer;
    registers_.instruction_pointer = link;
    missing_register_ = StackEnd::no_unwind_rule;
    guessed_by_ = FoundBy::unruled_link;
    return true;
  }

  /// The same without a link register: its return address lies below its caller's frame, and follows a call of it.
  [[gnu::noinline]] bool leave_by_call_site() {
    constexpr unsigned kMostWords = 32;
    const unsigned word = architecture_.word_size;
    const auto start = function_start(space_, {registers_.instruction_pointer});
    const std::uint64_t frame = present(architecture_.frame_pointer).value_or(0);
    if (!start || code_at(space_, *start).empty() || has_own_frame(*start, frame)) return false;
    for (unsigned index = 0; index < kMostWords; ++index) {
      const std::uint64_t slot = stack_pointer() + std::uint64_t{index} * word;
      const auto value = memory_.read(slot, word);
      if (!value || slot == frame) return false;
      const auto call = call_returning_to(architecture_, space_, *value);
      // Before it has pushed anything, any call will do: it may have come through a pointer, a PLT entry or a jump.
      const bool calls_it = call && call->distance && *value + *call->distance == start->value;
      if (!calls_it && (!call || index > 0)) continue;
      registers_.known &= index == 0 ? kept_ : 1U << architecture_.frame_pointer;
      registers_.instruction_pointer = *value;
      registers_.set(architecture_.stack_pointer, slot + word);
      missing_register_ = StackEnd::no_unwind_rule;
      guessed_by_ = FoundBy::call_site;
      return true;
    }
    return false;
  }

  /// Whether the function starts by setting up a frame, and is past that.
  [[nodiscard]] bool has_own_frame(RuntimeAddress start, std::uint64_t frame) const {
    const std::string_view entry = as_text(clamped(code_at(space_, start), 0, 8));
    const std::size_t push = entry.starts_with("\xf3\x0f\x1e") ? 4 : 0;  // endbr
    return frame > stack_pointer() && entry.size() > push && entry[push] == 'U' &&
           registers_.instruction_pointer > start.value + push &&
           !as_text(code_at(space_, {registers_.instruction_pointer})).starts_with('\xc3');
  }

  bool follow_frame_pointer() {
    constexpr std::uint64_t kLargestPlausibleFrame = std::uint64_t{1} << 16U;
    const unsigned word = architecture_.word_size;
    const auto frame = frame_record();
    if (!frame || *frame < stack_pointer() || *frame % word != 0) return stop(StackEnd::no_unwind_rule);
    const auto outer_frame = memory_.read(*frame, word);
    const auto return_address = memory_.read(*frame + word, word);
    if (!outer_frame || !return_address)
      return stop(*frame - stack_pointer() < kLargestPlausibleFrame ? end_at(*frame) : StackEnd::no_unwind_rule);
    if (!follows_code(*return_address)) return stop(StackEnd::no_unwind_rule);
    registers_.known = 0;
    registers_.instruction_pointer = *return_address;
    registers_.set(architecture_.frame_pointer, *outer_frame);
    registers_.set(architecture_.stack_pointer, *frame + std::uint64_t{2} * word);
    // On AArch64 the saved pair may lie anywhere in its frame, so that is only a lower bound.
    if (architecture_.has_link_register && architecture_.frame_record_offset == 0)
      registers_.known &= ~(1U << architecture_.stack_pointer);
    missing_register_ = StackEnd::no_unwind_rule;
    guessed_by_ = FoundBy::frame_pointer;
    return true;
  }

  const Architecture& architecture_;
  const AddressSpace& space_;
  StackMemory memory_;
  Registers registers_;
  bool tracks_all_;
  /// The registers that are taken to outlast a call. A rule that reads one after a call vouches for its callee, also
  /// where the calling convention does not.
  std::uint32_t kept_;
  FoundBy guessed_by_ = FoundBy::frame_pointer;
  StackEnd end_ = StackEnd::complete;
  StackEnd missing_register_ = StackEnd::no_user_registers;  ///< Why a register was last lost.
};

/// False if it has to be done again with `tracks_all`.
[[gnu::flatten, gnu::noinline]] bool walk_stack(const UnwindRequest& request, bool tracks_all, SiteCache& sites,
                                                Stack& stack) {
  // Each frame fetches a little of the next sample, so that the wait for memory overlaps with work.
  constexpr std::size_t kFetchedEachFrame = 192;
  Bytes upcoming = request.upcoming;
  if (request.footprint != nullptr) request.footprint->clear();
  Walk walk(request, tracks_all);
  FoundBy found_by = FoundBy::sample;
  for (bool was_called = false;;) {
    if (stack.frames.size() >= request.max_frames) {
      stack.end = StackEnd::depth_limit;
      return true;
    }
    const UnwindRule& rule =
        sites.add_frame(stack, request.space, false, {walk.registers().instruction_pointer}, was_called, found_by);
    if (rule.kind == UnwindRule::Kind::stop && was_called && walk.clear_low_signature()) [[unlikely]] {
      stack.frames.pop_back();
      continue;
    }
    if (found_by != FoundBy::sample && walk.lacks_registers_for(rule)) return false;
    if (request.keeps_stack_pointers) stack.stack_pointers.push_back(walk.stack_pointer());
    if (request.trail != nullptr) request.trail->push_back(walk.registers());
    prefetch(clamped(upcoming, 0, kFetchedEachFrame));
    upcoming = clamped(upcoming, kFetchedEachFrame);
    if (rule.kind == UnwindRule::Kind::hotspot && was_called) walk.undo_java_interpreter(stack);
    const bool is_left = rule.kind == UnwindRule::Kind::frame_pointer && was_called && walk.leave_python_stub(stack);
    if (!is_left && !walk.step(rule, was_called)) break;
    if (request.footprint != nullptr) request.footprint->add(walk.stack_pointer());
    was_called = !rule.is_signal_frame;
    found_by = rule.kind == UnwindRule::Kind::frame_pointer || std::exchange(walk.has_guessed, false)
                   ? walk.guessed_by()
                   : FoundBy::unwind_rule;
  }
  stack.end = walk.end();
  return true;
}

}  // namespace

void unwind(const UnwindRequest& request, SiteCache& sites, Stack& stack) {
  // Nearly all stacks need only the stack pointer, the frame pointer and the return address.
  const std::size_t known = stack.frames.size();
  if (request.trail == nullptr && walk_stack(request, false, sites, stack)) return;
  stack.frames.resize(known);
  stack.stack_pointers.clear();
  walk_stack(request, true, sites, stack);
}

}  // namespace perfsym::core
