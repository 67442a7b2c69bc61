#include <fmt/format.h>
#include <fmt/ranges.h>

#include "diagnosis/explain.h"
#include "diagnosis/maps.h"
#include "diagnosis/steps.h"
#include "output/wording.h"

namespace perfsym::core {
namespace {

/// A stretch of one address space's history in which one mapping held the address.
struct Tenure {
  Change change;                                               ///< The one that began it, without its spaces.
  Mapping piece;                                               ///< As later changes have left it.
  std::optional<Mapping> replaced;                             ///< What held the address before.
  std::optional<std::pair<std::uint64_t, std::uint64_t>> end;  ///< The number and time of the change that ended it.
};

class TenureFinder {
 public:
  TenureFinder(RuntimeAddress address, const MapQuery& query) : address_(address), query_(query) {}

  void add(const Change& change) {
    if (change.time > query_.time.value_or(UINT64_MAX) || (change.pid != kKernelPid && !query_.wants(change.pid)))
      return;
    const Mapping* now = change.after.find(address_);
    const auto open = open_.find({change.machine, change.pid});
    std::optional<Mapping> replaced;
    if (open != open_.end()) {
      Tenure& tenure = tenures[open->second];
      if (now != nullptr && now->origin == tenure.piece.origin && change.kind != Change::Kind::fork) {
        tenure.piece = *now;
        return;
      }
      tenure.end = {change.number, change.time};
      if (change.kind != Change::Kind::fork) replaced = tenure.piece;
      open_.erase(open);
    }
    if (now == nullptr) return;
    open_[{change.machine, change.pid}] = tenures.size();
    Change& kept = tenures.emplace_back(Tenure{change, *now, replaced}).change;
    kept.before = kept.after = {};
  }

  std::vector<Tenure> tenures;

 private:
  RuntimeAddress address_;
  const MapQuery& query_;
  std::map<std::pair<std::int32_t, std::int32_t>, std::size_t> open_;
};

std::string event_text(std::uint64_t number, std::uint64_t time) {
  return time == 0 ? fmt::format("event #{}", number) : fmt::format("event #{} ({})", number, seconds(time));
}

JsonObject explain_tenure(const Tenure& tenure, Steps& steps) {
  const Change& change = tenure.change;
  steps.add("in", fmt::format("{}, from {} {}", owner_text(change.machine, change.pid, change.comm),
                              event_text(change.number, change.time),
                              tenure.end ? "until " + event_text(tenure.end->first, tenure.end->second) : "on"));
  if (change.kind == Change::Kind::fork || change.kind == Change::Kind::code_removed) {
    steps.add(name_of(change.kind),
              fmt::format("leaves it in #{} {}", tenure.piece.origin, mapping_text(tenure.piece)));
  } else {
    steps.add(name_of(change.kind), mapping_text(change.mapping));
    if (tenure.replaced)
      steps.add("replacing", fmt::format("#{} {}", tenure.replaced->origin, mapping_text(*tenure.replaced)));
    if (tenure.piece.start != change.mapping.start || tenure.piece.end != change.mapping.end)
      steps.add("later cut to", mapping_text(tenure.piece));
  }
  JsonObject json;
  json.number("pid", change.pid)
      .text("event", name_of(change.kind))
      .number("number", change.number)
      .number("from", change.time)
      .raw("until", tenure.end ? std::to_string(tenure.end->second) : "null");
  return mapping_json(tenure.piece, json)
      .raw("replaced", tenure.replaced ? mapping_json(*tenure.replaced).str() : "null");
}

}  // namespace

std::string explain_address(MapSource& source, RuntimeAddress address, const MapQuery& query) {
  constexpr std::size_t kMostShown = 8;
  TenureFinder finder(address, query);
  std::optional<Change> last_of_kernel;
  source.replay([&](const Change& change) {
    finder.add(change);
    if (change.pid == kKernelPid) last_of_kernel = change;
  });
  // Code without an event of its own shows only once all modules are known.
  if (last_of_kernel) finder.add(*last_of_kernel);
  std::vector<std::vector<const Tenure*>> meanings;
  std::map<std::pair<const Image*, FileOffset>, std::size_t> meaning_numbers;
  for (const Tenure& tenure : finder.tenures) {
    if (query.time && tenure.end) continue;
    const std::size_t number =
        meaning_numbers.try_emplace({tenure.piece.image, tenure.piece.offset_of(address)}, meanings.size())
            .first->second;
    meanings.resize(meaning_numbers.size());
    meanings[number].push_back(&tenure);
  }
  if (meanings.empty()) {
    if (query.is_json)
      return JsonObject()
          .address("address", address.value)
          .raw("mappings", "[]")
          .raw("sym", "null")
          .text("reason", name_of(Reason::no_mapping))
          .line();
    return fmt::format(
        "{:#x}: {}{}{} (no-mapping).\n`perfsym maps` lists what is mapped. For an address within a file, use `perfsym "
        "addr2line`.\n",
        address.value, describe(Reason::no_mapping),
        query.pids.empty() ? "" : fmt::format(" in process {}", fmt::join(query.pids, ", ")),
        query.time ? " at " + seconds(*query.time) : "");
  }

  std::string text;
  for (std::size_t index = 0; index < meanings.size(); ++index) {
    const std::vector<const Tenure*>& tenures = meanings[index];
    Steps steps;
    Steps unshown;
    std::vector<JsonObject> mappings;
    mappings.reserve(tenures.size());
    for (const Tenure* tenure : tenures)
      mappings.push_back(explain_tenure(*tenure, mappings.size() < kMostShown ? steps : unshown));
    if (tenures.size() > kMostShown)
      steps.add("and", fmt::format("{} more like these; narrow it with --pid or --time", tenures.size() - kMostShown));
    steps.json.address("address", address.value).list("mappings", mappings);
    explain_lookup(source.code(), tenures.front()->piece, address, true, steps);
    const std::string count = meanings.size() == 1 ? "" : fmt::format(", meaning {} of {}", index + 1, meanings.size());
    text += query.is_json ? steps.json.line()
                          : fmt::format("{}{:#x}{}\n{}", index == 0 ? "" : "\n", address.value, count, steps.text);
  }
  return text;
}

}  // namespace perfsym::core
