#include "files/this_machine.h"

#include <fmt/format.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <filesystem>

#include "base/input_stream.h"
#include "base/text.h"
#include "elf/elf_file.h"

namespace perfsym::core {
namespace {

/// The last word of the line of a file in /proc that starts with `key`.
std::optional<std::uint64_t> last_number_after(const std::string& path, std::string_view key) {
  const std::string content = read_small_file(path);
  for (const std::string_view line : split(content, '\n')) {
    if (line.starts_with(key)) return parse_decimal(line.substr(line.find_last_of(" \t") + 1));
  }
  return std::nullopt;
}

/// In seconds since 1970.
std::optional<std::int64_t> start_of_process(std::int32_t pid) {
  constexpr std::size_t kStartTimeField = 20;  // counted from the end of the name, which may hold spaces
  const std::string status = read_small_file(fmt::format("/proc/{}/stat", pid));
  const std::vector<std::string_view> fields = split(std::string_view(status).substr(status.rfind(')') + 1), ' ');
  const auto ticks = fields.size() > kStartTimeField ? parse_decimal(fields[kStartTimeField]) : std::nullopt;
  const auto boot = ticks ? last_number_after("/proc/stat", "btime") : std::nullopt;
  if (!ticks || !boot) return std::nullopt;
  return *boot + *ticks / sysconf(_SC_CLK_TCK);
}

}  // namespace

RecordedSystem RecordedSystem::this_machine() {
  utsname system{};
  uname(&system);
  return {system.nodename, system.release, system.machine};
}

bool RecordedSystem::looks_like_this_machine() const {
  utsname system{};
  return uname(&system) == 0 && hostname == system.nodename && os_release == system.release;
}

bool RecordedSystem::is_pid_reused(std::int32_t pid) const {
  return finished != 0 && start_of_process(pid).value_or(0) > finished / 1'000'000'000;
}

bool RecordedSystem::still_runs(std::int32_t pid) const {
  return pid > 0 && looks_like_this_machine() && start_of_process(pid) && !is_pid_reused(pid);
}

BuildId running_kernel_build_id() {
  return BuildId::from_notes(as_bytes(read_small_file("/sys/kernel/notes")), std::endian::native);
}

Blob running_vdso() {
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(getauxval(AT_SYSINFO_EHDR));
  if (header == nullptr) return {};
  return Blob::copy_of({reinterpret_cast<const std::byte*>(header),
                        header->e_shoff + std::size_t{header->e_shnum} * header->e_shentsize});
}

BuildId running_vdso_build_id() {
  auto image = std::make_shared<const Blob>(running_vdso());
  return image->bytes().empty() ? BuildId() : ElfFile(std::move(image), "").build_id();
}

bool has_own_root(std::int32_t pid) {
  return std::ranges::any_of(std::array{"ns/mnt", "root"}, [&](const char* link) {
    const auto ours = FileStamp::of(fmt::format("/proc/self/{}", link));
    const auto theirs = FileStamp::of(fmt::format("/proc/{}/{}", pid, link));
    return ours && theirs && !ours->is_same_file(*theirs);
  });
}

std::optional<std::string> path_through_process(std::int32_t pid, std::string_view path, std::uint64_t inode) {
  namespace fs = std::filesystem;
  std::error_code ignored;
  // Only a privileged user may follow the links in map_files.
  std::vector<fs::path> links{fmt::format("/proc/{}/exe", pid)};
  for (const char* folder : {"fd", "map_files"}) {
    for (fs::directory_iterator entry(fmt::format("/proc/{}/{}", pid, folder), ignored);
         entry != fs::directory_iterator(); entry.increment(ignored))
      links.push_back(entry->path());
  }
  for (const fs::path& link : links) {
    const std::string target = fs::read_symlink(link, ignored);
    const auto stamp = inode != 0 || target.starts_with(path) ? FileStamp::of(link) : std::nullopt;
    if (stamp && (inode == 0 || stamp->inode.number == inode) && fs::is_regular_file(link, ignored)) return link;
  }
  return std::nullopt;
}

std::int32_t pid_in_own_namespace(std::int32_t pid) {
  return static_cast<std::int32_t>(last_number_after(fmt::format("/proc/{}/status", pid), "NSpid:").value_or(pid));
}

}  // namespace perfsym::core
