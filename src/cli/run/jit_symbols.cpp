#include "cli/run/jit_symbols.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "base/error.h"
#include "base/input_stream.h"
#include "base/limits.h"
#include "base/output_file.h"
#include "base/text.h"
#include "cli/jit_folder.h"
#include "cli/run/process.h"
#include "cli/terminal.h"
#include "files/cache.h"
#include "files/this_machine.h"
#include "record/procfs.h"

namespace perfsym::core {
namespace {

using std::string_view_literals::operator""sv;

constexpr std::string_view kAgent = ""sv
#include "embedded/jvm_agent.so.inc"
    ;

/// A JVM does not start if it cannot load the agent, so this is "" unless the file is in place.
std::string jvm_agent_option() {
  for (const std::string& folder : {usual_cache_folder(), fmt::format("/tmp/perfsym-{}", geteuid())}) {
    const std::string path = fmt::format("{}/jvm-agent-{:x}.so", folder, std::hash<std::string_view>()(kAgent));
    make_cache_folder(folder);
    struct stat owner{};
    struct statvfs mount{};
    if (path.find_first_of("\"=") != std::string::npos || lstat(folder.c_str(), &owner) != 0 ||
        owner.st_uid != geteuid() || (owner.st_mode & S_IWOTH) != 0 || statvfs(folder.c_str(), &mount) != 0 ||
        (mount.f_flag & ST_NOEXEC) != 0)
      continue;
    try {
      if (read_small_file(path) != kAgent) {
        OutputFile file(path);
        file.write(kAgent);
        file.commit();
      }
      return fmt::format(" \"-agentpath:{}\"", path);
    } catch (const FileError&) {
      continue;
    }
  }
  return "";
}

/// The path of the first file that the process maps whose name has this start and end, or "".
std::string mapped_file(std::int32_t pid, std::string_view start, std::string_view end) {
  for (const ListedMapping& mapping : mappings_of({pid, pid})) {
    if (base_name(mapping.path).starts_with(start) && mapping.path.ends_with(end)) return mapping.path;
  }
  return "";
}

/// jcmd knocks with SIGQUIT, which would end a JVM that is not ready for it.
bool listens_to_jcmd(const Task& jvm) {
  return (parse_hex(jvm.status("SigCgt")).value_or(0) >> (SIGQUIT - 1U) & 1U) != 0 ||
         file_exists(fmt::format("{}/tmp/.java_pid{}", jvm.path("root"), jvm.inner_tid()));
}

/// Node writes one whenever it names its code. One that the user has asked for lists code.
void remove_node_logs(const std::string& folder, std::string_view pid) {
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    const std::vector<std::string_view> parts = split(name, '-');
    const bool is_ours = parts.size() == 4 && parts[0] == "isolate" && parts[2] == pid && parts[3] == "v8.log";
    if (is_ours && entry.file_size(ignored) < limits::kMebibyte &&
        read_small_file(entry.path()).find("\ncode-creation") == std::string::npos)
      std::filesystem::remove(entry, ignored);
  }
}

}  // namespace

std::vector<std::pair<std::string, std::string>> jit_settings() {
  std::vector<std::pair<std::string, std::string>> settings;
  // Only the jitdump names precompiled methods, and .NET 10 gives up on it at the first block of stubs.
  if (environment("DOTNET_PerfMapEnabled").empty())
    settings = {{"DOTNET_PerfMapEnabled", "2"}, {"DOTNET_PerfMapStubGranularity", "2"}};
  // The user's own options come later, and so count for more.
  for (const auto& [name, options] :
       {std::pair<const char*, std::string>("NODE_OPTIONS", "--perf-prof --interpreted-frames-native-stack"),
        {"JAVA_TOOL_OPTIONS", "-XX:+PreserveFramePointer" + jvm_agent_option()}})
    settings.emplace_back(name, trimmed(fmt::format("{} {}", options, environment(name))));
  return settings;
}

AttachedJvms::AttachedJvms(const std::vector<std::int32_t>& pids) {
  for (const std::int32_t pid : pids.empty() ? pids : with_descendants(pids)) {
    if (mapped_file(pid, "libjvm.so", "").empty() || !mapped_file(pid, "jit-", ".dump").empty()) continue;
    try {
      load_agent(pid);
    } catch (const Error& error) {
      tell(fmt::format("warning: Java's methods have no names, which takes a JDK's jcmd: {}", error.what()));
    }
  }
}

/// Through the JVM's own /tmp, as it may be another user's or lie in a container.
void AttachedJvms::load_agent(std::int32_t pid) {
  const Task jvm{pid, pid};
  if (!listens_to_jcmd(jvm)) throw Error(fmt::format("process {} is still starting, or takes no requests", pid));
  const auto its_tmp = [&] { return File(open((jvm.path("root") + "/tmp").c_str(), O_PATH | O_CLOEXEC), "/tmp"); };
  const std::string name = fmt::format("perfsym-agent-{:x}.so", std::random_device()());
  const File agent(openat(its_tmp().descriptor(), name.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0), name);
  if (agent.descriptor() >= 0) {
    made_files_.emplace_back(its_tmp(), name);
    agent.write(as_bytes(kAgent));
    fchmod(agent.descriptor(), S_IRUSR | S_IRGRP | S_IROTH);
    output_of({"jcmd", std::to_string(pid), "JVMTI.agent_load", "/tmp/" + name});
  }
  if (const std::string dump = mapped_file(pid, "jit-", ".dump"); !dump.empty()) {
    made_files_.emplace_back(its_tmp(), base_name(dump));
    return;
  }
  without_agent_.push_back(pid);
  tell(
      fmt::format("warning: the JVM {} has not taken the agent, so its methods have no lines, and callers only with "
                  "-XX:+PreserveFramePointer",
                  pid));
}

AttachedJvms::~AttachedJvms() {
  for (const auto& [folder, name] : made_files_) unlinkat(folder.descriptor(), name.c_str(), 0);
}

void AttachedJvms::ask_for_maps() const try {
  for (const std::int32_t pid : without_agent_) {
    if (listens_to_jcmd({pid, pid})) output_of({"jcmd", std::to_string(pid), "Compiler.perfmap"});
  }
} catch (const Error& error) {
  tell(fmt::format("warning: Java's methods may have no names: {}", error.what()));
}

void JitFiles::note(const Change& change) {
  const Image* image = change.mapping.image;
  const std::string_view path = change.mapping.path;
  const bool is_dump = base_name(path).starts_with("jit-") && path.ends_with(".dump");
  if (!is_dump && (image == nullptr || image->kind() != Image::Kind::generated || !image->name().ends_with(".map")))
    return;
  const auto [entry, is_new] = files_.try_emplace(std::string(base_name(is_dump ? path : image->name())));
  if (!is_new) return;
  const std::string folder(is_dump ? folder_of(path) : "/tmp");
  int descriptor = open(fmt::format("/proc/{}/root{}", change.pid, folder).c_str(), O_PATH | O_CLOEXEC);
  if (descriptor < 0) descriptor = open(folder.c_str(), O_PATH | O_CLOEXEC);
  entry->second = {{descriptor, folder},
                   is_dump ? entry->first : fmt::format("perf-{}.map", pid_in_own_namespace(change.pid))};
  if (is_dump)
    entry->second.dump = {openat(descriptor, entry->first.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC),
                          entry->first};
}

void JitFiles::keep(const std::string& recording, bool removes) const {
  for (const auto& [known_name, entry] : files_) {
    const std::string folder = fmt::format("/proc/self/fd/{}/", entry.folder.descriptor());
    const std::string path = folder + entry.name;
    File map;
    if (entry.dump.descriptor() < 0) map = {open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC), path};
    const File& file = entry.dump.descriptor() < 0 ? map : entry.dump;
    if (file.descriptor() < 0 || !file.is_regular()) continue;
    keep_jit_file(recording, known_name, Blob::of_file(file, FileAccess::read).bytes());
    if (!removes || !entry.name.ends_with(".dump")) continue;
    unlink(path.c_str());
    remove_node_logs(folder, std::filesystem::path(entry.name).stem().string().substr(std::strlen("jit-")));
  }
}

}  // namespace perfsym::core
