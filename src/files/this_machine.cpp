#include "files/this_machine.h"

#include <fmt/format.h>
#include <link.h>
#include <sys/auxv.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "base/input_stream.h"
#include "base/text.h"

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

bool RecordedSystem::looks_like_this_machine() const {
  utsname system{};
  return uname(&system) == 0 && hostname == system.nodename && os_release == system.release;
}

bool RecordedSystem::still_runs(std::int32_t pid) const {
  if (pid <= 0 || !looks_like_this_machine()) return false;
  const auto start = start_of_process(pid);
  return start && (finished == 0 || *start <= finished);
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

std::int32_t pid_in_own_namespace(std::int32_t pid) {
  return static_cast<std::int32_t>(last_number_after(fmt::format("/proc/{}/status", pid), "NSpid:").value_or(pid));
}

}  // namespace perfsym::core
