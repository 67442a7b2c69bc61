#include "tables/answer_tables.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/text.h"
#include "query/ranking.h"

namespace perfsym::core {
namespace {

/// A row whose texts are made safe, and kept until it is added.
class SafeRow {
 public:
  SafeRow& text(std::string_view value) { return add(texts_.emplace_back(printable(value))); }
  SafeRow& number(std::uint64_t value) { return add(number_cell(value)); }
  SafeRow& add(DataTable::Cell cell) {
    cells.push_back(cell);
    return *this;
  }
  SafeRow& place(const Location& location, Symbolizer& symbolizer) {
    const Resolution& resolution = symbolizer.resolve(location);
    text(location.image == nullptr ? "" : location.image->name()).text(resolution.function().name);
    return add(resolution.address ? number_cell(resolution.address->value) : DataTable::Cell());
  }

  std::vector<DataTable::Cell> cells;

 private:
  std::deque<std::string> texts_;
};

std::vector<std::pair<std::pair<const Location*, const Location*>, ExecutedCode::Count>> in_order(
    const ExecutedCode::Pairs& pairs) {
  std::vector<std::pair<std::pair<const Location*, const Location*>, ExecutedCode::Count>> sorted(pairs.begin(),
                                                                                                  pairs.end());
  std::ranges::sort(sorted, [](const auto& one, const auto& other) {
    return one.first.first != other.first.first ? comes_before(*one.first.first, *other.first.first)
                                                : comes_before(*one.first.second, *other.first.second);
  });
  return sorted;
}

}  // namespace

DataTable sum_table(const Profile& profile, const SortKeys& keys) {
  const FrameGroups groups(profile, keys);
  const std::vector<const Event*> events = profile.events();
  SortKeys by_event = keys;
  if (!keys.has(SortKey::Kind::event)) by_event.keys.push_back({SortKey::Kind::event});
  std::vector<Share> shares = rank(profile, groups, by_event, columns_for(events)).shares;
  sort_shares(shares, keys, Weight::period, false);
  DataTable table("sums", fmt::format("event$ self_samples self_period total_samples total_period{}",
                                      keys.looks_at_frames() ? " function$ binary$ file$ line" : ""));
  const std::vector<Facet> facets = keys.facets();
  for (std::size_t index = 0; index < facets.size(); ++index) {
    const auto has_text = [&](const Share& share) {
      return std::holds_alternative<std::string_view>(share.values[index]);
    };
    table.add_column(facets[index].name, std::ranges::any_of(shares, has_text));
  }
  for (const Share& share : shares) {
    const auto [self, total] = share.columns.front();
    SafeRow row;
    row.text(events[share.column]->name)
        .number(self.samples)
        .number(self.period)
        .number(total.samples)
        .number(total.period);
    if (keys.looks_at_frames())
      row.text(share.code.title).text(share.code.binary).text(share.code.file).add(number_or_null(share.code.line));
    for (const Tag::Value& value : share.values) {
      std::visit(
          [&]<class Content>(const Content& content) {
            if constexpr (std::is_same_v<Content, std::string_view>) {
              row.text(content);
            } else if constexpr (std::is_integral_v<Content>) {
              row.number(static_cast<std::uint64_t>(content));
            } else {
              row.add({});
            }
          },
          value);
    }
    table.add_row(row.cells);
  }
  return table;
}

DataTable delay_table(std::span<const Delay> delays, bool are_waits) {
  DataTable table(are_waits ? "waits" : "latency",
                  fmt::format("count total median p99 longest {}",
                              are_waits ? "function$ binary$ state$ wait$ waker$ waker_stack$" : "call$"));
  for (const Delay& delay : delays) {
    const Durations& all = delay.durations;
    const Delay::Waker* waker = delay.wakers.empty() ? nullptr : &delay.wakers.front();
    SafeRow row;
    row.number(all.lengths.size() + delay.untimed)
        .number(all.total)
        .number(all.percentile(50))
        .number(all.percentile(99))
        .number(all.percentile(100));
    row.text(delay.name).text(delay.binary).text(name_of(delay.state)).text(delay.kind);
    if (waker == nullptr) row.add({}).add({});
    if (waker != nullptr)
      row.text(waker->is_interrupt ? "[interrupt]" : waker->path.comm)
          .text(fmt::format("{}", fmt::join(waker->path.functions.rbegin(), waker->path.functions.rend(), ";")));
    table.add_row(row.cells);
  }
  return table;
}

std::vector<DataTable> executed_tables(const ExecutedCode& code, Symbolizer& symbolizer) {
  std::vector<DataTable> tables{
      {"ranges", "count binary$ function$ first last"},
      {"branches", "count mispredicted from_binary$ from_function$ from_address to_binary$ to_function$ to_address"}};
  for (const auto& [ends, count] : in_order(code.ranges())) {
    const auto last = ends.second->address();
    tables[0].add_row(SafeRow()
                          .number(count.times)
                          .place(*ends.first, symbolizer)
                          .add(last ? number_cell(last->value) : DataTable::Cell())
                          .cells);
  }
  for (const auto& [ends, count] : in_order(code.branches))
    tables[1].add_row(SafeRow()
                          .number(count.times)
                          .number(count.mispredicted)
                          .place(*ends.first, symbolizer)
                          .place(*ends.second, symbolizer)
                          .cells);
  return tables;
}

}  // namespace perfsym::core
