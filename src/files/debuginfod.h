#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "base/build_id.h"
#include "base/diagnostics.h"
#include "files/search_options.h"

namespace perfsym::core {

/// Fetches files from the servers in DEBUGINFOD_URLS into libdebuginfod's cache. Safe on any thread.
class Debuginfod {
 public:
  enum class Kind : std::uint8_t { executable, debug_file };

  Debuginfod(const SearchOptions& options, Diagnostics& diagnostics);

  [[nodiscard]] bool is_configured() const { return is_configured_; }
  /// The file's path in the cache. After all servers have failed to answer, only the cache is consulted.
  std::optional<std::string> fetch(const BuildId& id, Kind kind, const std::string& name);

 private:
  std::optional<std::string> download(const BuildId& id, Kind kind, const std::string& name);

  DownloadProgress on_progress_;
  Diagnostics& diagnostics_;
  bool is_configured_;
  std::mutex mutex_;
  bool has_failed_ = false;
  bool has_silent_server_ = false;
};

}  // namespace perfsym::core
