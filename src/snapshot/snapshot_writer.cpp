#include "snapshot/snapshot_writer.h"

#include <sys/mman.h>

#include "base/error.h"
#include "base/limits.h"
#include "files/file_identity.h"

namespace perfsym::core {
namespace {

constexpr std::size_t kFirstPage = 4096;

std::optional<ElfFile> headers_at(const Memory& memory, const ListedMapping& mapping) try {
  const bool may_have_them =
      mapping.offset == 0 &&
      (mapping.path == kVdsoPath ||
       (mapping.path.starts_with('/') && !mapping.path.starts_with("//") && !mapping.path.starts_with("/dev/")));
  return may_have_them ? std::optional(elf_headers(memory.text_at(mapping.start, kFirstPage), mapping.path))
                       : std::nullopt;
} catch (const CorruptInput&) {
  return std::nullopt;
}

}  // namespace

std::shared_ptr<RecordSource> Snapshot::take_source() { return std::make_shared<StoredRecords>(std::move(records)); }

ElfFile elf_headers(std::string start, const std::string& name) {
  if (start.size() < sizeof(Elf64_Ehdr)) throw CorruptInput("it ends within its ELF header");
  const bool is_wide = start[EI_CLASS] == ELFCLASS64;
  start.replace(is_wide ? offsetof(Elf64_Ehdr, e_shoff) : offsetof(Elf32_Ehdr, e_shoff), is_wide ? 8 : 4,
                is_wide ? 8 : 4, '\0');
  start.replace(is_wide ? offsetof(Elf64_Ehdr, e_shnum) : offsetof(Elf32_Ehdr, e_shnum), 4, 4, '\0');
  return {std::make_shared<const Blob>(Blob::copy_of(as_bytes(start))), name};
}

SnapshotWriter::SnapshotWriter(Snapshot& snapshot, const Memory& memory, std::uint16_t machine,
                               const RecordWriter::System& system, std::vector<ListedMapping> mappings,
                               const OpenFile& open)
    : snapshot_(snapshot), memory_(memory), machine_(machine), system_(system), mappings_(std::move(mappings)) {
  snapshot.architecture = system.architecture;
  std::array<EventSpec, 2> events;
  events.fill(EventSpec::named("faults").value_or(EventSpec()));
  for (EventSpec& event : events) {
    event.name = "threads";
    event.attributes.config = PERF_COUNT_SW_DUMMY + 0x100;
    event.attributes.sample_regs_user =
        &event == events.data() ? ThreadRegisters::mask_for(machine) : ThreadRegisters::least_mask_for(machine);
  }
  // The second is for threads that cannot be stopped.
  writer_.start(events, system);
  add_mappings(open);
}

void SnapshotWriter::add_mappings(const OpenFile& open) {
  const RecordWriter::Stamp stamp{{snapshot_.pid, snapshot_.threads.front().tid}};
  std::optional<ElfFile> headers;
  std::uint64_t bias = 0;
  for (ListedMapping& mapping : mappings_) {
    const auto covers = [&](std::uint32_t flag) {
      return headers && headers->path() == mapping.path &&
             std::ranges::any_of(headers->segments(), [&](const Segment& segment) {
               const std::uint64_t start = segment.address.value + bias;
               return segment.type == PT_LOAD && (segment.flags & flag) != 0 && start < mapping.end &&
                      start + segment.memory_size > mapping.start;
             });
    };
    // lld has several segments start in a file's first page.
    if (!covers(PF_R | PF_X)) {
      if (std::optional<ElfFile> found = headers_at(memory_, mapping);
          found && found->segment_of_type(PT_LOAD) != nullptr) {
        bias = mapping.start - found->segment_of_type(PT_LOAD)->address.value / kFirstPage * kFirstPage;
        headers = std::move(found);
      }
    }
    if (covers(PF_X)) mapping.protection |= PROT_EXEC;
    if ((mapping.protection & PROT_EXEC) == 0) continue;
    const BuildId id = covers(PF_X) ? headers->build_id() : BuildId();
    writer_.add_mapping(stamp, mapping, id.bytes());
    interpreted_.note_mapping(stamp, mapping,
                              open ? InterpretedStacks::OpenFile([&] { return open(mapping, id); }) : nullptr);
  }
}

/// From the pointer to the end of its memory, and the stacks that signal handlers on it have interrupted.
const std::string& SnapshotWriter::copy_stack(std::uint64_t pointer, bool is_main, unsigned depth) {
  constexpr unsigned kMostSignalStacks = 4;
  const auto [entry, is_new] = stacks_.try_emplace(pointer);
  // A stack that has overflowed has its pointer below it.
  const auto next =
      std::ranges::find_if(std::ranges::upper_bound(mappings_, pointer, {}, &ListedMapping::end), mappings_.end(),
                           [](const ListedMapping& mapping) { return (mapping.protection & PROT_WRITE) != 0; });
  if (!is_new || next == mappings_.end() || next->start > saturating_add(pointer, limits::kMebibyte))
    return entry->second;
  if (next->start > pointer) {
    copy_stack(next->start, is_main, depth);
    return entry->second;
  }
  const auto neighbour = stack_pointers_.upper_bound(pointer);
  std::uint64_t size = std::min(next->end, neighbour == stack_pointers_.end() ? UINT64_MAX : *neighbour) - pointer;
  // More than that is a heap, in which a runtime keeps small stacks.
  if (size > (is_main && next->path == "[stack]" ? limits::kGibibyte : 64 * limits::kMebibyte))
    size = 2 * limits::kMebibyte;
  const std::string& stack = entry->second = memory_.text_at(pointer, size);
  // A signal's context starts with its stack's address, flags and size, and later has the interrupted stack pointer.
  const std::size_t to_pointer = machine_ == EM_X86_64 ? 144 : machine_ == EM_AARCH64 ? 416 : 176;
  const auto word = [&](std::size_t at) { return load<std::uint64_t>(&as_bytes(stack)[at]); };
  for (std::size_t at = -pointer % 8;
       at + to_pointer + 8 <= std::min<std::size_t>(stack.size(), limits::kMebibyte) && depth < kMostSignalStacks;
       at += 8) {
    const std::uint64_t base = word(at);
    const std::uint64_t length = word(at + 16);
    const std::uint64_t interrupted = word(at + to_pointer);
    if (base != 0 && base <= pointer && length < limits::kGibibyte && base + length > pointer + at &&
        interrupted - base > length && word(at + 8) % (1U << 31U) < 4)
      copy_stack(interrupted, is_main, ++depth);
  }
  return stack;
}

/// glibc has a mutex's holder in its third word.
void SnapshotWriter::find_holder(Snapshot::Thread& thread) const {
  const std::int64_t futex = machine_ == EM_X86_64 ? 202 : machine_ == EM_386 || machine_ == EM_ARM ? 240 : 98;
  if (!thread.call || thread.call->number != futex) return;
  const auto owner =
      static_cast<std::int32_t>(memory_.number_at<std::uint32_t>(thread.call->first_argument + 8).value_or(0));
  const auto holder = std::ranges::find(snapshot_.threads, owner, &Snapshot::Thread::inner_tid);
  if (holder != snapshot_.threads.end()) thread.awaited = holder->tid;
}

void SnapshotWriter::copy_stacks() {
  const auto pointer_of = [](const Snapshot::Thread& thread) {
    return thread.registers ? thread.registers->stack_pointer : thread.call ? thread.call->stack_pointer : 0;
  };
  for (const Snapshot::Thread& thread : snapshot_.threads) stack_pointers_.insert(pointer_of(thread));
  for (Snapshot::Thread& thread : snapshot_.threads) {
    copy_stack(pointer_of(thread), thread.tid == snapshot_.pid);
    const std::span frames = interpreted_.read({{snapshot_.pid, thread.tid}}, thread.inner_tid, memory_);
    interpreted_frames_[thread.tid].assign(frames.begin(), frames.end());
    find_holder(thread);
  }
}

void SnapshotWriter::finish() {
  constexpr std::size_t kDump = 8192;

  for (const auto& [address, stack] : stacks_) writer_.add_memory(address, as_bytes(stack));

  const std::uint64_t time = system_.is_live ? monotonic_time() : 1;
  for (const Snapshot::Thread& thread : snapshot_.threads) {
    const RecordWriter::Stamp stamp{{snapshot_.pid, thread.tid}, time};
    writer_.add_comm({{snapshot_.pid, thread.tid}}, thread.comm);
    if (!thread.registers && !thread.call) {
      writer_.add_sample({.stamp = stamp, .period = 1, .kernel_address = kInKernel});
      continue;
    }
    const ThreadRegisters registers = thread.registers ? *thread.registers
                                                       : ThreadRegisters::least(machine_, thread.call->stack_pointer,
                                                                                thread.call->instruction_pointer);
    std::string dump = stacks_[registers.stack_pointer].substr(0, kDump);
    if (dump.size() < 8) dump.assign(8, '\0');
    writer_.add_sample(
        {thread.registers ? 0U : 1U, stamp, 1, 0, &registers, interpreted_frames_[thread.tid], as_bytes(dump)});
  }
  snapshot_.records = std::move(writer_.bytes);
  std::ranges::copy(diagnostics_.warnings(), std::back_inserter(snapshot_.warnings));
}

}  // namespace perfsym::core
