#include "files/debuginfod.h"

#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <memory>

#include "base/input_stream.h"
#include "base/limits.h"
#include "base/shared_library.h"
#include "base/text.h"

#if PERFSYM_WITH_DEBUGINFOD
#include <elfutils/debuginfod.h>
#endif

namespace perfsym::core {
namespace {

std::string debuginfod_cache() {
  if (std::string chosen = environment("DEBUGINFOD_CACHE_PATH"); !chosen.empty()) return chosen;
  const std::string home = environment("HOME");
  if (is_directory(home + "/.debuginfod_client_cache")) return home + "/.debuginfod_client_cache";
  const std::string caches = environment("XDG_CACHE_HOME");
  return (caches.empty() ? home + "/.cache" : caches) + "/debuginfod_client";
}

std::string cache_entry(const BuildId& id, Debuginfod::Kind kind) {
  return debuginfod_cache() + '/' + id.hex() + (kind == Debuginfod::Kind::executable ? "/executable" : "/debuginfo");
}

}  // namespace

Debuginfod::Debuginfod(const SearchOptions& options, Diagnostics& diagnostics)
    : on_progress_(options.on_download),
      diagnostics_(diagnostics),
      is_configured_(options.use_debuginfod && !trimmed(environment("DEBUGINFOD_URLS")).empty()) {}

std::optional<std::string> Debuginfod::fetch(const BuildId& id, Kind kind, const std::string& name) {
  const std::lock_guard lock(mutex_);
  try {
    if (!has_failed_) return download(id, kind, name);
  } catch (const Error& error) {
    has_failed_ = true;
    diagnostics_.warn(std::string("debuginfod is not asked again in this run: ") + error.what());
  }
  const std::string cached = cache_entry(id, kind);
  return file_exists(cached) ? std::optional(cached) : std::nullopt;
}

#if PERFSYM_WITH_DEBUGINFOD

namespace {

using Clock = std::chrono::steady_clock;

/// libdebuginfod brings curl and a TLS stack, which would slow the start of every run.
struct DebuginfodLibrary {
  SharedLibrary library{parts::kDebuginfod, PERFSYM_DEBUGINFOD_SONAME};
  PERFSYM_IMPORT(library, debuginfod_begin);
  PERFSYM_IMPORT(library, debuginfod_end);
  PERFSYM_IMPORT(library, debuginfod_find_debuginfo);
  PERFSYM_IMPORT(library, debuginfod_find_executable);
  PERFSYM_IMPORT(library, debuginfod_set_progressfn);
  PERFSYM_IMPORT(library, debuginfod_set_verbose_fd);
  PERFSYM_IMPORT(library, debuginfod_set_user_data);
  PERFSYM_IMPORT(library, debuginfod_get_user_data);
};

const DebuginfodLibrary& debuginfod_library() {
  static const DebuginfodLibrary library;
  return library;
}

struct Transfer {
  const std::string& name;
  const DownloadProgress& on_progress;
  std::chrono::seconds patience;
  Clock::time_point last_advance = Clock::now();
  long done = 0;
  bool timed_out = false;
};

/// The library would try a silent server three times over, so the time-out is kept here.
int watch_transfer(debuginfod_client* client, long done, long total) {
  constexpr std::chrono::milliseconds kHeadStart(900);  // it calls once a second, and must not give up first
  auto& transfer = *static_cast<Transfer*>(debuginfod_library().debuginfod_get_user_data(client));
  // Until an answer begins, and with no size announced, `done` counts the calls and not the bytes.
  if (total > 0 ? done != transfer.done : done > transfer.done + 1) transfer.last_advance = Clock::now();
  transfer.done = done;
  if (transfer.on_progress) transfer.on_progress(transfer.name, total > 0 ? done : 0, std::max(total, 0L));
  transfer.timed_out =
      transfer.patience.count() > 0 && Clock::now() - transfer.last_advance >= transfer.patience - kHeadStart;
  return transfer.timed_out ? 1 : 0;
}

struct Answers {
  std::string failure;   ///< The first, or "".
  bool has_any = false;  ///< Some server has answered, whatever it said.
};

/// The library reports a refusal, a server's fault and a broken transfer all as "not found", and one server's failure
/// as that of all. Only its log differs.
Answers answers_in_log(const File& log) {
  log.seek(0);
  const std::string text = InputStream(File::duplicate(log.descriptor(), log.name())).read_all(limits::kSourceFile);
  constexpr std::string_view kResponse = "server response ";
  constexpr std::string_view kStatus = "returned error: ";
  Answers answers;
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view line = take_line(rest);
    std::string failure;
    if (const std::size_t at = line.find(kStatus); at != std::string_view::npos) {
      const std::string_view status = line.substr(at + kStatus.size());
      answers.has_any = true;
      if (!status.starts_with("404")) failure = "HTTP " + std::string(status);
    } else if (line.starts_with(kResponse) && line.find("read a file") != std::string_view::npos) {
      answers.has_any = true;
    } else if (line.starts_with(kResponse) && !line.ends_with("No error") && !line.ends_with("said error")) {
      failure = line.substr(kResponse.size());
    }
    if (answers.failure.empty()) answers.failure = failure;
  }
  return answers;
}

}  // namespace

std::optional<std::string> Debuginfod::download(const BuildId& id, Kind kind, const std::string& name) {
  constexpr std::uint64_t kDefaultPatience = 30;
  const DebuginfodLibrary& library = debuginfod_library();
  const std::unique_ptr<debuginfod_client, decltype(library.debuginfod_end)> client(library.debuginfod_begin(),
                                                                                    library.debuginfod_end);
  if (!client) throw Error("the client cannot start");
  constexpr std::uint64_t kPatienceAfterSilence = 5;
  std::uint64_t patience = parse_decimal(environment("DEBUGINFOD_TIMEOUT")).value_or(kDefaultPatience);
  // Each file that the others lack would cost the whole time-out.
  if (has_silent_server_) patience = std::min(patience, kPatienceAfterSilence);
  Transfer transfer{name, on_progress_, std::chrono::seconds(patience)};
  library.debuginfod_set_user_data(client.get(), &transfer);
  library.debuginfod_set_progressfn(client.get(), watch_transfer);
  const File log = File::scratch();
  library.debuginfod_set_verbose_fd(client.get(), log.descriptor());
  char* path = nullptr;
  const auto find = kind == Kind::executable ? library.debuginfod_find_executable : library.debuginfod_find_debuginfo;
  const int result = find(client.get(), reinterpret_cast<const unsigned char*>(id.bytes().data()),
                          static_cast<int>(id.bytes().size()), &path);
  const std::unique_ptr<char, decltype(&std::free)> owned_path(path, std::free);
  if (result >= 0) {
    close(result);
    return path;
  }
  const Answers answers = answers_in_log(log);
  const std::string failure = result == -ENOENT && !transfer.timed_out
                                  ? answers.failure
                                  : std::generic_category().message(transfer.timed_out ? ETIMEDOUT : -result);
  if (failure.empty()) return std::nullopt;
  // An empty entry says that the servers lack the file, and would keep later runs from asking.
  const std::string entry = cache_entry(id, kind);
  if (const auto stamp = FileStamp::of(entry); stamp && stamp->size == 0) unlink(entry.c_str());
  const std::string servers = environment("DEBUGINFOD_URLS");
  if (result == -EFBIG) {
    diagnostics_.warn(name + ": not downloaded, as it is larger than DEBUGINFOD_MAXSIZE");
  } else if (result == -ENOENT && !transfer.timed_out) {
    diagnostics_.warn(fmt::format("{}: debuginfod failed: {}: {}", name, servers, failure));
  } else if (answers.has_any) {
    has_silent_server_ |= transfer.timed_out;
    diagnostics_.warn(fmt::format("debuginfod: one of {}: {}; the others are still asked", servers, failure));
  } else {
    throw Error(servers + ": " + failure);
  }
  return std::nullopt;
}

#else

std::optional<std::string> Debuginfod::download(const BuildId&, Kind, const std::string&) {
  throw MissingPart(parts::kDebuginfod);
}

#endif

}  // namespace perfsym::core
