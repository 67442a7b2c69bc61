#include "record/procfs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <sys/uio.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <map>
#include <set>

#include "base/input_stream.h"
#include "base/text.h"

namespace perfsym::core {
namespace {

std::vector<std::int32_t> numbered_entries(const std::string& folder) {
  std::vector<std::int32_t> numbers;
  std::error_code ignored;
  for (std::filesystem::directory_iterator entry(folder, ignored), end; entry != end; entry.increment(ignored)) {
    if (const auto number = parse_decimal(entry->path().filename().native()))
      numbers.push_back(static_cast<std::int32_t>(*number));
  }
  return numbers;
}

/// The fields of `stat` after the name, which may hold anything.
std::string stat_fields(const Task& task) {
  const std::string stat = read_small_file(task.path("stat"));
  return std::string(trimmed(std::string_view(stat).substr(stat.rfind(')') + 1)));
}

}  // namespace

std::string Task::path(std::string_view file) const { return fmt::format("/proc/{}/task/{}/{}", pid, tid, file); }

std::string Task::status(std::string_view key) const {
  const std::string content = read_small_file(path("status"));
  for (const std::string_view line : split(content, '\n')) {
    if (line.substr(0, line.find(':')) == key) return std::string(trimmed(line.substr(key.size() + 1)));
  }
  return "";
}

std::string Task::comm() const {
  const std::string line = read_small_file(path("comm"));
  return line.substr(0, line.rfind('\n'));
}

char Task::state() const { return stat_fields(*this)[0]; }

std::int32_t Task::inner_tid() const {
  const std::string ids = status("NSpid");
  return static_cast<std::int32_t>(parse_decimal(ids.substr(ids.find_last_of(" \t") + 1)).value_or(tid));
}

std::vector<Task> threads_of(std::int32_t pid) {
  std::vector<Task> threads;
  for (const std::int32_t tid : numbered_entries(fmt::format("/proc/{}/task", pid))) {
    // Only a main thread stays listed after its end.
    if (tid != pid || stat_fields({pid, tid}).find_first_of("RSDTtIP") == 0) threads.push_back({pid, tid});
  }
  return threads;
}

std::vector<std::int32_t> all_processes() { return numbered_entries("/proc"); }

std::vector<std::int32_t> with_descendants(const std::vector<std::int32_t>& pids) {
  std::multimap<std::int32_t, std::int32_t> children;
  for (const std::int32_t pid : all_processes()) {
    const std::string fields = stat_fields({pid, pid});
    if (const auto words = split(fields, ' '); words.size() > 1 && pid != getpid())
      children.emplace(parse_decimal(words[1]).value_or(0), pid);
  }
  std::set<std::int32_t> all;
  for (std::vector<std::int32_t> open = pids; !open.empty();) {
    const std::int32_t pid = open.back();
    open.pop_back();
    if (!all.insert(pid).second) continue;
    for (auto [child, end] = children.equal_range(pid); child != end; ++child) open.push_back(child->second);
  }
  return {all.begin(), all.end()};
}

std::vector<ListedMapping> mappings_of(const Task& task) {
  const std::string content = read_small_file(task.path("maps"));
  std::vector<ListedMapping> mappings;
  for (std::string_view line : split(content, '\n')) {
    const std::vector<std::string_view> range = split(take_word(line), '-');
    const std::string_view access = take_word(line);
    const std::uint64_t offset = parse_hex(take_word(line)).value_or(0);
    const std::vector<std::string_view> device = split(take_word(line), ':');
    const std::uint64_t inode = parse_decimal(take_word(line)).value_or(0);
    if (range.size() != 2 || access.size() != 4 || device.size() != 2) continue;
    const auto number = [](std::string_view text) { return parse_hex(text).value_or(0); };
    const int protection =
        (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) | (access[2] == 'x' ? PROT_EXEC : 0);
    mappings.push_back({number(range[0]), number(range[1]), offset, static_cast<std::uint32_t>(number(device[0])),
                        static_cast<std::uint32_t>(number(device[1])), inode, static_cast<std::uint32_t>(protection),
                        access[3] == 's', std::string(trimmed(line).empty() ? "//anon" : trimmed(line))});
  }
  return mappings;
}

std::optional<SystemCall> system_call_of(const Task& task) {
  const std::string line = read_small_file(task.path("syscall"));
  const std::vector<std::string_view> words = split(trimmed(line), ' ');
  if (words.size() < 3) return std::nullopt;
  return SystemCall{static_cast<std::int64_t>(parse_decimal(words[0]).value_or(-1)), parse_hex(words[1]).value_or(0),
                    parse_hex(words[words.size() - 2]).value_or(0), parse_hex(words.back()).value_or(0)};
}

ProcFile::ProcFile(const std::string& path) : file_(open(path.c_str(), O_RDONLY | O_CLOEXEC), path) {}

std::string_view ProcFile::read() {
  return {text_.data(),
          static_cast<std::size_t>(std::max<ssize_t>(0, pread(file_.descriptor(), text_.data(), text_.size(), 0)))};
}

std::size_t ProcessMemory::read(std::uint64_t address, std::span<std::byte> buffer) const {
  const iovec ours{buffer.data(), buffer.size()};
  const iovec theirs{reinterpret_cast<void*>(address), buffer.size()};  // NOLINT(performance-no-int-to-ptr)
  ssize_t size = process_vm_readv(tid_, &ours, 1, &theirs, 1, 0);
  // Some sandboxes have only the slower way.
  if (size < 0 && errno != EFAULT) {
    const File memory(open(fmt::format("/proc/{}/mem", tid_).c_str(), O_RDONLY | O_CLOEXEC), "");
    size = pread(memory.descriptor(), buffer.data(), buffer.size(), static_cast<off_t>(address));
  }
  return static_cast<std::size_t>(std::max<ssize_t>(0, size));
}

std::uint64_t monotonic_time() {
  return static_cast<std::uint64_t>(
      std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count());
}

}  // namespace perfsym::core
