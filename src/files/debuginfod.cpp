#include "files/debuginfod.h"

#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdlib>
#include <memory>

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
  const std::string cached =
      debuginfod_cache() + '/' + id.hex() + (kind == Kind::executable ? "/executable" : "/debuginfo");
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
  if (total > 0 && done != transfer.done) transfer.last_advance = Clock::now();
  transfer.done = done;
  if (transfer.on_progress) transfer.on_progress(transfer.name, total > 0 ? done : 0, std::max(total, 0L));
  transfer.timed_out =
      transfer.patience.count() > 0 && Clock::now() - transfer.last_advance >= transfer.patience - kHeadStart;
  return transfer.timed_out ? 1 : 0;
}

}  // namespace

std::optional<std::string> Debuginfod::download(const BuildId& id, Kind kind, const std::string& name) {
  constexpr std::uint64_t kDefaultPatience = 30;
  const DebuginfodLibrary& library = debuginfod_library();
  const std::unique_ptr<debuginfod_client, decltype(library.debuginfod_end)> client(library.debuginfod_begin(),
                                                                                    library.debuginfod_end);
  if (!client) throw Error("the client cannot start");
  Transfer transfer{name, on_progress_,
                    std::chrono::seconds(parse_decimal(environment("DEBUGINFOD_TIMEOUT")).value_or(kDefaultPatience))};
  library.debuginfod_set_user_data(client.get(), &transfer);
  library.debuginfod_set_progressfn(client.get(), watch_transfer);
  char* path = nullptr;
  const auto find = kind == Kind::executable ? library.debuginfod_find_executable : library.debuginfod_find_debuginfo;
  const int result = find(client.get(), reinterpret_cast<const unsigned char*>(id.bytes().data()),
                          static_cast<int>(id.bytes().size()), &path);
  const std::unique_ptr<char, decltype(&std::free)> owned_path(path, std::free);
  if (result >= 0) {
    close(result);
    return path;
  }
  if (result == -ENOENT && !transfer.timed_out) return std::nullopt;
  throw Error(environment("DEBUGINFOD_URLS") + ": " +
              std::generic_category().message(transfer.timed_out ? ETIMEDOUT : -result));
}

#else

std::optional<std::string> Debuginfod::download(const BuildId&, Kind, const std::string&) {
  throw MissingPart(parts::kDebuginfod);
}

#endif

}  // namespace perfsym::core
