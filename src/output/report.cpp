#include "output/report.h"

#include <map>

#include "output/json_object.h"
#include "output/table.h"

namespace perfsym::core {
namespace {

using Row = std::vector<std::string>;

std::vector<Table::Column> key_columns(Grouping grouping) {
  switch (grouping) {
    case Grouping::function: return {{"Binary", false}, {"Function", false}};
    case Grouping::line: return {{"Line", false}, {"Function", false}};
    case Grouping::file: return {{"File", false}};
    case Grouping::binary: return {{"Binary", false}};
    case Grouping::thread: return {{"Pid"}, {"Tid"}, {"Thread", false}};
    default: return {{"Pid"}, {"Process", false}};
  }
}

Row key_cells(const Share& share, Grouping grouping) {
  const std::string name = printable(share.shown_name()) + (share.is_only_inlined ? " (inlined)" : "");
  const std::string binary = printable(base_name(share.binary));
  const std::string no_source = binary.empty() ? "[unknown]" : fmt::format("[unknown] ({})", binary);
  switch (grouping) {
    case Grouping::function: return {binary, name};
    case Grouping::line: return {share.file.empty() ? no_source : position_text({share.file, share.line}, false), name};
    case Grouping::file: return {share.file.empty() ? no_source : printable(share.file)};
    case Grouping::binary: return {share.binary.empty() ? "[unknown]" : printable(share.binary)};
    case Grouping::thread: return {std::to_string(share.pid.value_or(0)), std::to_string(share.tid.value_or(0)), name};
    default: return {std::to_string(share.pid.value_or(0)), name};
  }
}

JsonObject key_json(const Share& share, Grouping grouping) {
  JsonObject json;
  if (grouping == Grouping::function || grouping == Grouping::line)
    json.text("sym", share.name).text("function", share.shown_name()).flag("inlined", share.is_only_inlined);
  if (!is_by_task(grouping)) json.text_or_null("dso", share.binary);
  if (grouping == Grouping::line || grouping == Grouping::file) json.text_or_null("file", share.file);
  if (grouping == Grouping::line) json.number_or_null("line", share.line);
  if (share.pid) json.text("comm", share.name).number("pid", *share.pid);
  if (share.tid) json.number("tid", *share.tid);
  return json;
}

std::string left_out(std::size_t rows, const ReportOptions& options) {
  return rows > options.most_rows ? fmt::format("... and {}\n", counted(rows - options.most_rows, "more row")) : "";
}

/// A quantity in two runs.
struct Pair {
  [[nodiscard]] std::uint64_t distance() const { return std::max(before, after) - std::min(before, after); }
  [[nodiscard]] std::string change(Unit unit) const {
    return before == after ? "0" : (after > before ? "+" : "-") + amount(distance(), unit);
  }
  [[nodiscard]] std::string relative_change() const {
    if (before == 0 || after == 0) return before == after ? "" : (after == 0 ? "gone" : "new");
    return fmt::format("{:+.1f}%", percent_of(after, before) - 100);
  }
  void add_to(JsonObject& json, const std::string& key) const {
    json.number(key + "_before", before)
        .number(key + "_after", after)
        .number(key + "_change", static_cast<std::int64_t>(after - before));
    json.raw(key + "_change_percent", before == 0 ? "null" : fmt::format("{:.4f}", percent_of(after, before) - 100));
  }

  std::uint64_t before = 0;
  std::uint64_t after = 0;
};

struct Difference {
  const Share* share = nullptr;
  Pair self;
  Pair total;
};

std::vector<Difference> differences(const Ranking& before, const Ranking& after, const ReportOptions& options) {
  std::map<std::string_view, Difference> by_name;
  for (const Share& share : before.shares)
    by_name[share.shown_name()] = {&share, {share.self.by(options.weight)}, {share.total.by(options.weight)}};
  for (const Share& share : after.shares) {
    Difference& difference = by_name.try_emplace(share.shown_name(), Difference{&share}).first->second;
    difference.self.after = share.self.by(options.weight);
    difference.total.after = share.total.by(options.weight);
  }
  std::vector<Difference> sorted;
  sorted.reserve(by_name.size());
  for (const auto& [name, difference] : by_name) sorted.push_back(difference);
  std::ranges::stable_sort(sorted, std::greater(), [&](const Difference& row) {
    return std::pair((options.orders_by_total ? row.total : row.self).distance(), row.total.distance());
  });
  return sorted;
}

}  // namespace

std::string profile_summary(const Event& event, const Cost& whole) {
  return fmt::format("{} sample{} of {}, {}{}", amount(whole.samples, Unit::samples), whole.samples == 1 ? "" : "s",
                     printable(event.name), amount(whole.period, unit_of(event, Weight::period)),
                     event.counts_time() ? "" : " events");
}

std::string stitching_note(const Profile& profile, const Event& event) {
  const auto is_stitched = [&](const Profile::Root& root) {
    return root.event == &event && root.end == StackEnd::stitched;
  };
  if (std::ranges::none_of(profile.roots, is_stitched)) return "";
  return fmt::format("; {} of stacks are stitched",
                     percentage(profile.cost_where(is_stitched).samples, profile.cost_of(&event).samples));
}

std::string report_text(Ranking ranking, const Event& event, const ReportOptions& options) {
  const auto order = [&](const Share& share) {
    const std::uint64_t self = share.self.by(options.weight);
    const std::uint64_t total = share.total.by(options.weight);
    return std::tuple(~(options.orders_by_total ? total : self), ~total, ~self, std::string_view(share.shown_name()),
                      share.binary, share.file, share.line, share.pid, share.tid);
  };
  std::ranges::sort(ranking.shares, {}, order);
  const std::uint64_t whole = ranking.whole.by(options.weight);
  const bool shows_time = unit_of(event, options.weight) == Unit::nanoseconds;
  Table table{{{"Self"}, {"Total"}, {"Samples"}}};
  if (shows_time) table.columns.push_back({"Self time"});
  std::ranges::copy(key_columns(options.grouping), std::back_inserter(table.columns));
  std::string json;
  for (const Share& share : std::span(ranking.shares).first(std::min(options.most_rows, ranking.shares.size()))) {
    const std::uint64_t self = share.self.by(options.weight);
    const std::uint64_t total = share.total.by(options.weight);
    if (options.is_json) {
      JsonObject row = key_json(share, options.grouping);
      row.text("event", event.name)
          .number("self_samples", share.self.samples)
          .number("total_samples", share.total.samples);
      row.number("self_period", share.self.period).number("total_period", share.total.period);
      json += row.raw("self_percent", fmt::format("{:.4f}", percent_of(self, whole)))
                  .raw("total_percent", fmt::format("{:.4f}", percent_of(total, whole)))
                  .line();
      continue;
    }
    Row& row = table.rows.emplace_back(
        Row{percentage(self, whole), percentage(total, whole), amount(share.self.samples, Unit::samples)});
    if (shows_time) row.push_back(amount(self, Unit::nanoseconds));
    std::ranges::copy(key_cells(share, options.grouping), std::back_inserter(row));
  }
  if (options.is_json) return json;
  return fmt::format("{}\n\n{}{}", profile_summary(event, ranking.whole) + options.note, table.text(options.width),
                     left_out(ranking.shares.size(), options));
}

std::string diff_text(const Ranking& before, const Ranking& after, const Event& event, const ReportOptions& options) {
  const std::vector<Difference> rows = differences(before, after, options);
  const Unit unit = unit_of(event, options.weight);
  Table table{{{"Self before"}, {"Self after"}, {"Change"}, {"Relative"}, {"Total change"}, {"Function", false}}};
  std::string json;
  for (const Difference& row : std::span(rows).first(std::min(options.most_rows, rows.size()))) {
    if (options.is_json) {
      JsonObject object;
      object.text("sym", row.share->name).text("function", row.share->shown_name()).text("event", event.name);
      row.self.add_to(object, "self");
      row.total.add_to(object, "total");
      json += object.line();
      continue;
    }
    table.rows.push_back({amount(row.self.before, unit), amount(row.self.after, unit), row.self.change(unit),
                          row.self.relative_change(), row.total.change(unit), printable(row.share->shown_name())});
  }
  if (options.is_json) return json;
  const Pair whole{before.whole.by(options.weight), after.whole.by(options.weight)};
  return fmt::format("Before: {}\nAfter:  {}\nChange: {} ({})\n\n{}{}",
                     profile_summary(event, before.whole) + options.note,
                     profile_summary(event, after.whole) + options.later_note, whole.change(unit),
                     whole.relative_change(), table.text(options.width), left_out(rows.size(), options));
}

}  // namespace perfsym::core
