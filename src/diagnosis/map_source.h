#pragma once

#include <functional>
#include <optional>
#include <set>

#include "code/code_knowledge.h"
#include "machine/machines.h"
#include "recording/recording.h"

namespace perfsym::core {

/// The history of address spaces, from a recording or from text.
class MapSource {
 public:
  using Observer = std::function<void(const Change&)>;

  virtual ~MapSource() = default;
  /// The arguments must outlive the result.
  static std::unique_ptr<MapSource> of_recording(Recording& recording, Machines& machines, CodeKnowledge& code);
  /// "-" is standard input. Throws Error if there is no event in it. `pid` is for lines that name none.
  static std::unique_ptr<MapSource> of_text(const std::string& path, const SearchOptions& search, std::int32_t pid);

  [[nodiscard]] virtual std::string name() const = 0;
  virtual CodeKnowledge& code() = 0;
  /// It can be called once.
  virtual void replay(const Observer& observer) = 0;
};

/// Which address spaces are of interest, and when.
struct MapQuery {
  [[nodiscard]] bool wants(std::int32_t pid) const { return pids.empty() || pids.contains(pid); }

  std::set<std::int32_t> pids;
  std::optional<std::uint64_t> time;
  bool is_json = false;
};

/// "0x1000-0x2000 r-xp @0x0 /bin/true", safe for a terminal.
std::string mapping_text(const Mapping& mapping);
/// "process 7 (name)", "kernel" or "guest 9: kernel".
std::string owner_text(std::int32_t machine, std::int32_t pid, std::string_view comm);

}  // namespace perfsym::core
