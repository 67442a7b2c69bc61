#include <fmt/format.h>
#include <sys/mman.h>

#include <csignal>
#include <filesystem>

#include "base/byte_cursor.h"
#include "base/error.h"
#include "base/limits.h"
#include "base/one_of.h"
#include "base/text.h"
#include "files/binary_search.h"
#include "snapshot/snapshot_writer.h"
#include "unwind/architecture.h"

namespace perfsym::core {
namespace {

class Core : public Memory {
 public:
  Core(const File& file, const std::string& name)
      : file_(file), headers_(elf_headers(part(0, 4 * limits::kMebibyte), name)), word_(headers_.word_size()) {
    if (headers_.order() != std::endian::little || architecture_of_elf(headers_.machine()) == nullptr)
      throw CorruptInput("the stacks of its architecture cannot be unwound");
    std::uint64_t end = 0;
    for (const Segment& segment : headers_.segments()) {
      end = std::max(end, saturating_add(segment.offset.value, segment.file_size));
      if (segment.type == PT_LOAD) loads_[segment.address.value] = segment;
      if (segment.type == PT_NOTE && snapshot.threads.empty())
        read_notes(as_bytes(part(segment.offset.value, std::min(segment.file_size, limits::kGibibyte))));
    }
    const std::string cut =
        end > file.size() ? fmt::format("it is truncated: it has {} of {} bytes", file.size(), end) : "";
    if (snapshot.threads.empty())
      throw CorruptInput(cut.empty() ? "it lists no thread" : cut + ", and lists no thread");
    if (!cut.empty()) snapshot.warnings.push_back(fmt::format("{}: {}, so stacks may be cut", name, cut));
    if (snapshot.pid <= 0) snapshot.pid = snapshot.threads.front().tid;
    for (Snapshot::Thread& thread : snapshot.threads) thread.comm = comm_;
  }

  [[nodiscard]] std::size_t read(std::uint64_t address, std::span<std::byte> buffer) const override {
    const auto after = loads_.upper_bound(address);
    if (after == loads_.begin()) return 0;
    const Segment& segment = std::prev(after)->second;
    const std::uint64_t inside = address - segment.address.value;
    if (inside >= segment.file_size || segment.offset.value > file_.size() || inside > file_.size()) return 0;
    return file_.read_at(segment.offset.value + inside,
                         buffer.first(std::min<std::uint64_t>(buffer.size(), segment.file_size - inside)));
  }

  /// gcore leaves out the segments that are as in their files.
  [[nodiscard]] std::vector<ListedMapping> mappings() const {
    std::map<std::uint64_t, ListedMapping> all = files_;
    for (const auto& [start, segment] : loads_) {
      ListedMapping& mapping = all.try_emplace(start, ListedMapping{.start = start,
                                                                    .end = saturating_add(start, segment.memory_size),
                                                                    .path = "//anon"})
                                   .first->second;
      mapping.protection =
          PROT_READ | (segment.is_executable() ? PROT_EXEC : 0) | ((segment.flags & PF_W) != 0 ? PROT_WRITE : 0);
      if (start == vdso_) mapping.path = kVdsoPath;
      if (on_main_stack_ >= start && on_main_stack_ < mapping.end) mapping.path = "[stack]";
      // No more of a stack can be read than the core holds.
      if (!segment.is_executable())
        mapping.end = std::min(mapping.end, saturating_add(start, std::max(file_.size(), std::uint64_t{1})));
    }
    std::vector<ListedMapping> listed;
    for (auto& [start, mapping] : all) {
      if (start < mapping.end && (listed.empty() || start >= listed.back().end)) listed.push_back(std::move(mapping));
    }
    return listed;
  }
  [[nodiscard]] std::uint16_t machine() const { return headers_.machine(); }

  Snapshot snapshot;

 private:
  [[nodiscard]] std::string part(std::uint64_t offset, std::uint64_t size) const {
    std::string bytes(offset < file_.size() ? std::min(size, file_.size() - offset) : 0, '\0');
    bytes.resize(bytes.empty() ? 0 : file_.read_at(offset, std::as_writable_bytes(std::span(bytes))));
    return bytes;
  }

  void read_notes(Bytes notes) {
    for (ByteCursor cursor(notes, std::endian::little); cursor.left() >= 12;) {
      const std::uint64_t name_size = align_up(cursor.u32(), 4);
      const std::uint64_t size = cursor.u32();
      const std::uint32_t type = cursor.u32();
      if (cursor.left() < name_size + align_up(size, 4)) break;
      const std::string_view owner = text_until_nul(cursor.take(name_size));
      const Bytes content = cursor.take(align_up(size, 4)).first(size);
      if (owner == "CORE" || (owner == "LINUX" && type == NT_ARM_SYSTEM_CALL)) read_note(type, content);
    }
  }

  void read_note(std::uint32_t type, Bytes content) {
    const auto at = [&](std::size_t wide, std::size_t narrow) {
      return ByteCursor(content, std::endian::little, word_ == 8 ? wide : narrow);
    };
    Snapshot::Thread* last = snapshot.threads.empty() ? nullptr : &snapshot.threads.back();
    if (type == NT_PRSTATUS) {
      const auto tid = static_cast<std::int32_t>(at(32, 24).u32());
      const Bytes stored = at(112, 72).rest();
      Snapshot::Thread& thread = snapshot.threads.emplace_back(
          Snapshot::Thread{.tid = tid, .registers = ThreadRegisters::from_note(machine(), stored), .inner_tid = tid});
      if (!thread.registers) throw CorruptInput("a thread's registers are cut short");
      if (const auto number = thread.registers->system_call)
        thread.call = {static_cast<std::int64_t>(*number), thread.registers->first_argument};
      // Every thread has the signal, and the one that took it comes first. gcore has only stopped them.
      if (const int signal = at(12, 12).u16(); last == nullptr && signal != SIGSTOP) thread.signal = signal;
    } else if (type == NT_ARM_SYSTEM_CALL && last != nullptr && last->registers && at(0, 0).u32() <= UINT16_MAX) {
      last->call = {at(0, 0).u32(), last->registers->values[0]};
    } else if (type == NT_SIGINFO && last != nullptr && is_one_of(last->signal, SIGSEGV, SIGBUS, SIGILL, SIGFPE)) {
      if (const std::uint32_t code = at(8, 8).u32(); code > 0 && code < SI_KERNEL)
        last->fault_address = at(16, 12).sized(word_);
    } else if (type == NT_PRPSINFO) {
      snapshot.pid = static_cast<std::int32_t>(at(24, 12).u32());
      comm_ = text_until_nul(at(40, 28).take(16));
    } else if (type == NT_AUXV) {
      for (ByteCursor entries = at(0, 0); !entries.empty();) {
        const std::uint64_t key = entries.sized(word_);
        const std::uint64_t value = entries.sized(word_);
        if (key == AT_SYSINFO_EHDR) vdso_ = value;
        if (key == AT_RANDOM) on_main_stack_ = value;
      }
    } else if (type == NT_FILE) {
      read_files(at(0, 0));
    }
  }

  void read_files(ByteCursor note) {
    const std::uint64_t count = note.sized(word_);
    const std::uint64_t page = note.sized(word_);
    for (ByteCursor ranges(note.take(count, std::uint64_t{3} * word_), std::endian::little); !ranges.empty();) {
      ListedMapping mapping{.start = ranges.sized(word_),
                            .end = ranges.sized(word_),
                            .offset = ranges.sized(word_) * page,
                            .path = std::string(note.c_string())};
      // It may well have been put back, and its build id tells.
      if (constexpr std::string_view kGone = " (deleted)"; mapping.path.ends_with(kGone))
        mapping.path.resize(mapping.path.size() - kGone.size());
      files_[mapping.start] = std::move(mapping);
    }
  }

  const File& file_;
  ElfFile headers_;
  unsigned word_;
  std::map<std::uint64_t, Segment> loads_;
  std::map<std::uint64_t, ListedMapping> files_;
  std::string comm_;
  std::uint64_t vdso_ = 1;
  std::uint64_t on_main_stack_ = 0;
};

}  // namespace

Snapshot Snapshot::of_core(const File& core, const std::string& name, const SearchOptions& search) try {
  Core memory(core, name);
  Diagnostics unheard;  // the session will look for the same files
  FileFinder finder(search, unheard);
  const auto open = [&](const ListedMapping& mapping, const BuildId& id) {
    const auto file = find_binary(finder, {}, {.path = mapping.path, .build_id = id}, std::nullopt).search->elf;
    return file ? file : throw Error("it is missing");
  };
  SnapshotWriter writer(memory.snapshot, memory, memory.machine(),
                        {.architecture = std::string(architecture_of_elf(memory.machine())->name)}, memory.mappings(),
                        open);
  writer.copy_stacks();
  writer.finish();
  return std::move(memory.snapshot);
} catch (const CorruptInput& error) {
  throw CorruptInput(fmt::format("{}: the core cannot be read: {}", name, error.what()));
}

std::optional<Snapshot> Snapshot::of_core(RecordingFiles& files, const std::string& path, const SearchOptions& search) {
  constexpr std::size_t kUpToType = 18;
  const std::string start(as_text(files.stream ? files.stream->peek(kUpToType) : Bytes()));
  if (!start.starts_with(ELFMAG) || start.size() < kUpToType || start[16] + start[17] != ET_CORE) return std::nullopt;
  // Only what is needed is read of a plain file.
  if (std::error_code ignored; path != "-" && std::filesystem::is_regular_file(path, ignored)) {
    const File file = File::open_regular(path);
    if (std::array<std::byte, SELFMAG> magic{}; file.read_at(0, magic) > 0 && as_text(magic) == ELFMAG)
      return of_core(file, files.name, search);
  }
  std::string failure;
  return of_core(spool(*files.stream, failure), files.name, search);
}

}  // namespace perfsym::core
