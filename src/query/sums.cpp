#include <fmt/format.h>

#include "query/function_search.h"
#include "query/function_tree.h"

namespace perfsym::core {
namespace {

using By = SortKey::Kind;

/// A share in one column.
struct SumRow {
  [[nodiscard]] const Costs& costs() const { return share->columns[column - share->column]; }

  const Share* share;
  std::size_t column;
};

void add_facets(Table& table, std::span<const SumRow> rows, const SortKeys& keys) {
  const std::vector<Facet> facets = keys.facets();
  for (std::size_t index = 0; index < facets.size(); ++index) {
    Table::Type type = Table::Type::integer;
    for (const SumRow& row : rows) {
      const Tag::Value& value = row.share->values[index];
      if (std::holds_alternative<std::uint64_t>(value) && type == Table::Type::integer) type = Table::Type::natural;
      if (std::holds_alternative<std::string_view>(value)) type = Table::Type::text;
    }
    Table::Column& column = table.add_column(facets[index].name, type);
    if (facets[index].kind == By::field) column.group = "fields";
    for (const SumRow& row : rows) std::visit([&](auto value) { column.add(value); }, row.share->values[index]);
  }
}

void fill_sums(Answer& answer, const std::vector<Share>& shares, const SortKeys& keys, const Question& question) {
  std::vector<SumRow> rows;
  for (const Share& share : shares) {
    for (std::size_t column = 0; column < share.columns.size(); ++column)
      rows.push_back({&share, share.column + column});
  }
  Table& table = answer.add_table("sums");
  const auto column = table.fill_from(rows);
  const auto of_code = [](auto member) { return [member](const SumRow& row) { return row.share->code.*member; }; };
  column("event", [&](const SumRow& row) { return std::string_view(answer.wholes[row.column].event.name); });
  constexpr std::array kParts{std::pair("self", &Costs::self), std::pair("total", &Costs::total)};
  for (const auto& part : kParts) {
    column(fmt::format("{}_samples", part.first),
           [&](const SumRow& row) { return (row.costs().*part.second).samples; });
    column(fmt::format("{}_period", part.first), [&](const SumRow& row) { return (row.costs().*part.second).period; });
  }
  const bool has_functions = keys.has(By::function) || keys.has(By::line);
  if (keys.looks_at_frames()) {
    column("function", of_code(&FrameGroup::title)).is_sparse = true;
    column("binary", of_code(&FrameGroup::binary));
    column("file", of_code(&FrameGroup::file)).is_sparse = !keys.needs_lines();
    column("line", [](const SumRow& row) { return nonzero(row.share->code.line); }).is_sparse = !keys.has(By::line);
  }
  add_facets(table, rows, keys);
  for (const auto& part : kParts) {
    column(fmt::format("{}_percent", part.first), [&](const SumRow& row) {
      return percent_of((row.costs().*part.second).by(question.weight),
                        answer.wholes[row.column].all.by(question.weight));
    });
  }
  if (keys.looks_at_frames()) column("dso", of_code(&FrameGroup::binary));
  if (has_functions) {
    column("sym", of_code(&FrameGroup::name));
    column("inlined", of_code(&FrameGroup::is_only_inlined));
    column("found_by", [](const SumRow& row) {
      return row.share->code.is_only_tail_call ? "tail-call" : "";
    }).is_sparse = true;
  }
  if (question.is_nested()) column("depth", [](const SumRow& row) { return row.share->depth; });
  if (keys.has(By::branch) || std::ranges::any_of(shares, &Share::penalty))
    column(keys.has(By::branch) ? "mispredicted" : "latency", [](const SumRow& row) {
      return only_if(row.column == 0, row.share->penalty);
    }).is_sparse = true;
}

}  // namespace

Answer sum_up(const Profile& profile, const Question& question) {
  const SortKeys keys = question.keys.value_or(SortKeys());
  const FrameGroups groups(profile, keys);
  std::vector<EventId> events =
      keys.has(By::event) && !profile.roots.empty() ? profile.sampled_events() : profile.chosen_events;
  if (question.shape != Question::Shape::ranking) events.resize(1);
  const Columns columns(profile, events);
  Answer answer{.wholes = columns.wholes};
  std::vector<Share> shares;
  if (question.shape == Question::Shape::ranking) {
    shares = rank(profile, groups, keys, columns);
    std::erase_if(shares, [&](const Share& share) {
      double most = 0;
      for (std::size_t column = 0; column < share.columns.size(); ++column) {
        const Costs& costs = share.columns[column];
        most = std::max(most, percent_of((question.goes_by_total ? costs.total : costs.self).by(question.weight),
                                         answer.wholes[share.column + column].all.by(question.weight)));
      }
      return most < question.least_percent.value_or(0);
    });
    sort_shares(shares, keys, question.weight, question.goes_by_total);
  } else {
    const FoundFunction found =
        question.shape == Question::Shape::tree ? FoundFunction() : find_function(profile, groups, question.subject);
    answer.subject = found.name;
    shares = function_tree(profile, groups, question, answer.wholes.front(), found.groups);
  }
  answer.keep_first(shares, question);
  fill_sums(answer, shares, keys, question);
  return answer;
}

}  // namespace perfsym::core
