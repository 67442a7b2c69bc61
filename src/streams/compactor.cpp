#include "streams/compactor.h"

#include "base/address.h"
#include "base/error.h"
#include "files/this_machine.h"
#include "machine/recorded_files.h"
#include "stacks/unwinding_note.h"

namespace perfsym::core {
namespace {

/// Its size, what `fill` appends, and how much of that is stack.
template <class Fill>
void append_dump(std::string& bytes, std::uint64_t stack_bytes, Fill fill) {
  append_numbers(bytes, std::uint64_t{0});
  const std::size_t start = bytes.size();
  fill();
  const std::uint64_t size = align_up(bytes.size() - start, 8);
  bytes.resize(start + size);
  std::memcpy(&bytes[start - sizeof(size)], &size, sizeof(size));
  if (size > 0) append_numbers(bytes, stack_bytes);
}

/// A walk that goes astray takes any word of the stack for an address, so only those of code are kept.
bool is_stray(const Image* image) { return image == nullptr || image->kind() == Image::Kind::data; }

/// Clears the stray callers in the user part of a chain that the kernel has recorded, which starts at `start` in
/// `bytes`.
void clear_stray_callers(std::string& bytes, std::size_t start, const StackedSample& sample, std::size_t length) {
  const auto is_stray_frame = [](const StackFrame& frame) { return is_stray(frame.location->image); };
  if (is_guest(sample.mode) || std::ranges::none_of(sample.stack->frames, is_stray_frame)) return;
  bool is_user = sample.mode == CpuMode::user;
  for (std::size_t index = 0, depth = 0; index < length; ++index) {
    const std::uint64_t entry = sample.call_chain[index];
    if (entry >= PERF_CONTEXT_MAX) {
      is_user = entry == PERF_CONTEXT_USER;
      depth = 0;
    } else if (is_user && depth++ > 0) {
      const Mapping* mapping = sample.view->user.find({entry - 1});
      if (mapping == nullptr || is_stray(mapping->image)) std::memset(&bytes[start + 8 * index], 0, 8);
    }
  }
}

void append_chain(std::string& bytes, const StackedSample& sample, const Stack* unwound) {
  std::size_t kept = 0;
  // Without a mark, a chain is in the sample's own mode.
  const bool starts_in_user_code =
      sample.mode == CpuMode::user && !sample.call_chain.empty() && sample.call_chain[0] < PERF_CONTEXT_MAX;
  while (kept < sample.call_chain.size() &&
         (unwound == nullptr || (!starts_in_user_code && sample.call_chain[kept] != PERF_CONTEXT_USER &&
                                 sample.call_chain[kept] != abi::kContextUserDeferred)))
    ++kept;
  const std::size_t added = unwound == nullptr ? 0 : unwound->stack_pointers.size();
  append_numbers(bytes, std::uint64_t{kept + added + (added > 0 ? 1 : 0)});
  for (std::size_t index = 0; index < kept; ++index) append_numbers(bytes, sample.call_chain[index]);
  clear_stray_callers(bytes, bytes.size() - 8 * kept, sample, kept);
  if (added == 0) return;
  append_numbers(bytes, std::uint64_t{PERF_CONTEXT_USER});
  // perf takes an address as it is, so only one inside the call gives the caller's line.
  for (const StackFrame& frame : std::span(unwound->frames).last(added)) {
    const bool is_kept =
        is_one_of(frame.found_by, FoundBy::sample, FoundBy::interpreter) || !is_stray(frame.location->image);
    append_numbers(bytes, is_kept ? frame.lookup_address().value : 0);
  }
}

/// With `unwound` in place of its dump, if that is not null. False if a record has no room for it.
bool append_sample(std::string& bytes, const StackedSample& sample, const Stack* unwound, bool keeps_dump) {
  const Record& record = sample.job->record;
  const std::string_view body = as_text(record.body);
  const StackFields at = find_stack_fields(record);
  const std::size_t start = bytes.size();
  append_numbers(bytes, record.type, record.misc, std::uint16_t{0});
  bytes += body.substr(0, at.chain_start);
  append_chain(bytes, sample, unwound);
  bytes += body.substr(at.chain_end, (unwound == nullptr ? at.dump_start : at.registers_start) - at.chain_end);
  if (unwound != nullptr) append_numbers(bytes, std::uint64_t{PERF_SAMPLE_REGS_ABI_NONE});
  append_dump(bytes, keeps_dump ? sample.stack_dump.size() : 0, [&] {
    if (unwound != nullptr) append_unwinding_note(bytes, *unwound);
    // The rest of its room holds other samples' stacks. A little must stay, or the dump would count as cut.
    if (keeps_dump) (bytes += as_text(sample.stack_dump)).append(sample.stack_was_cut ? 0 : 1, '\0');
  });
  bytes += body.substr(at.dump_end);
  const std::size_t size = bytes.size() - start;
  const auto stored_size = static_cast<std::uint16_t>(size);
  std::memcpy(&bytes[start + offsetof(perf_event_header, size)], &stored_size, sizeof(stored_size));
  if (size != stored_size) bytes.resize(start);
  return size == stored_size;
}

void append_verbatim(std::string& bytes, const Record& record) {
  bytes += as_text({record.header(), abi::kRecordHeaderSize + record.body.size()});
}

}  // namespace

Compactor::Compactor(const Recording& recording, const CodeKnowledge& code, bool keeps_failed, OutputFile& output)
    : recording_(recording), code_(code), keeps_failed_(keeps_failed), writer_(recording, output) {}

void Compactor::add(WorkerSlot worker_slot, const StackedSample& sample) {
  auto& [bytes, others, first_time, last_time] = slots_[worker_slot.slot];
  if (sample.time != 0) first_time = std::min(first_time, sample.time);
  last_time = std::max(last_time, sample.time);
  if (!sample.event->has_stack_dumps() || !sample.unwinding_note.empty()) {
    const std::size_t start = bytes.size() + abi::kRecordHeaderSize;
    append_verbatim(bytes, sample.job->record);
    if (!sample.call_chain.empty())
      clear_stray_callers(bytes, start + find_stack_fields(sample.job->record).chain_start + 8, sample,
                          sample.call_chain.size());
    return;
  }
  const StackEnd end = sample.stack->end;
  const bool is_unwound = has_dump_to_unwind(sample) && !is_guest(sample.mode);
  const bool has_failed = is_unwound && lacks_file(end);
  if (has_failed) ++failed_;
  if (has_failed && keeps_failed_ && append_sample(bytes, sample, nullptr, true)) return;
  if (append_sample(bytes, sample, is_unwound ? sample.stack : nullptr, false)) return;
  for (Stack shorter = *sample.stack; is_unwound && !shorter.stack_pointers.empty();) {
    const std::size_t dropped = shorter.stack_pointers.size() / 16 + 1;
    shorter.frames.resize(shorter.frames.size() - dropped);
    shorter.stack_pointers.resize(shorter.stack_pointers.size() - dropped);
    shorter.end = StackEnd::depth_limit;
    if (append_sample(bytes, sample, &shorter, false)) return;
  }
  throw CorruptInput("a sample has no room for a call chain");
}

void Compactor::add_record(WorkerSlot worker_slot, const Record& record, const ThreadView& /*view*/) {
  Slot& slot = slots_[worker_slot.slot];
  slot.others.emplace_back(slot.bytes.size(), record);
  append_verbatim(slot.bytes, record);
}

void Compactor::commit(unsigned slot) {
  constexpr std::uint64_t kCommitsBetweenSearches = 64;
  auto& [bytes, others, first_time, last_time] = slots_[slot];
  writer_.add_sample_times(first_time, last_time);
  std::size_t done = 0;
  for (auto& [offset, record] : others) {
    writer_.add_samples(std::string_view(bytes).substr(done, offset - done));
    record.body = as_bytes(bytes).subspan(offset + abi::kRecordHeaderSize, record.body.size());
    writer_.add(record);
    done = offset + abi::kRecordHeaderSize + record.body.size();
  }
  writer_.add_samples(std::string_view(bytes).substr(done));
  bytes.clear();
  others.clear();
  if (std::has_single_bit(++commits_) || commits_ % kCommitsBetweenSearches == 0) add_found_build_ids();
  writer_.finish_round();
}

void Compactor::finish() {
  add_found_build_ids();
  writer_.finish(code_.catalog.rewritten_files());
}

/// perf adds them to a file once the recording is over, which it cannot do to a pipe.
void Compactor::add_found_build_ids() {
  if (!recording_.metadata().is_pipe) return;
  for (const Search* search : code_.finder.searches()) {
    if (search->request.role == FileRole::binary && search->elf && search->attempts.back().detail.empty())
      writer_.add_build_id({.path = search->request.name, .id = search->elf->build_id()});
  }
  if (recording_.files().stream && recorded_system(recording_.metadata()).looks_like_this_machine())
    writer_.add_build_id({.in_kernel = true, .path = "[kernel.kallsyms]", .id = running_kernel_build_id()});
}

}  // namespace perfsym::core
