#include "output/text/answer_text.h"

namespace perfsym::core {
namespace {

using By = SortKey::Kind;

/// A row without a mark is the only one under the row above it, so that a long chain of calls takes no room.
std::vector<std::string> tree_indents(std::span<const Table::Row> rows) {
  std::vector<bool> has_later(rows.size());
  std::vector<bool> is_open;  // by depth: a later sibling has been seen
  for (std::size_t index = rows.size(); index-- > 0;) {
    is_open.resize(rows[index].number("depth") + 1);
    has_later[index] = is_open.back();
    is_open.back() = true;
  }
  std::vector<std::string> indents;
  std::vector<std::string> stems{""};  // by depth: what stands before the rows under that one
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const bool has_earlier = stems.size() > rows[index].number("depth");
    stems.resize(rows[index].number("depth"));
    const bool is_alone = !has_earlier && !has_later[index];
    indents.push_back(stems.back() + (is_alone ? "" : has_later[index] ? "├ " : "└ "));
    stems.push_back(stems.back() + (is_alone ? "" : has_later[index] ? "│ " : "  "));
  }
  return indents;
}

class ReportGrid {
 public:
  ReportGrid(const Answer& answer, const Question& question)
      : answer_(answer), question_(question), keys_(question.keys.value_or(SortKeys())), table_(answer.tables.front()) {
    // Side by side, the rows of each event make one line.
    const std::size_t stride = keys_.has(By::event) ? 1 : answer.wholes.size();
    for (std::size_t row = 0; row < table_.size(); row += stride) rows_.push_back({&table_, row});
    grid.rows.resize(rows_.size());
    stride > 1 ? add_events() : add_costs();
    if (keys_.has(By::event)) add({"Event", false}, [](Row row) { return printable(row.text("event")); });
    add_facets();
    add_code();
    if (question.is_nested()) grid.indents = tree_indents(rows_);
  }

  Grid grid;

 private:
  using Row = const Table::Row&;

  void add(Grid::Column column, const std::function<std::string(Row)>& cell) {
    grid.columns.push_back(std::move(column));
    for (std::size_t row = 0; row < rows_.size(); ++row) grid.rows[row].push_back(cell(rows_[row]));
  }
  void add_share(std::string heading, const std::string& part, std::size_t event = 0) {
    add({std::move(heading)}, [&](Row row) {
      return fmt::format("{:.2f}%", Table::Row{&table_, row.index + event}.real(part + "_percent"));
    });
  }

  void add_events() {
    const std::string part = question_.goes_by_total ? "total" : "self";
    const auto name = [&](std::size_t event) { return printable(answer_.wholes[event].event.bare_name); };
    for (std::size_t event = 0; event < answer_.wholes.size(); ++event) add_share(name(event), part, event);
    for (std::size_t event = 1; event < answer_.wholes.size(); ++event) {
      add({name(event) + "/" + name(0)}, [&](Row row) {
        const double first = row.real(part + "_period");
        return first == 0
                   ? ""
                   : fmt::format("{:#.3g}", Table::Row{&table_, row.index + event}.real(part + "_period") / first);
      });
    }
  }

  void add_costs() {
    add_share("Self", "self");
    add_share("Total", "total");
    add({keys_.has(By::branch) ? "Branches" : "Samples"},
        [](Row row) { return amount(row.number("self_samples"), Unit::samples); });
    const auto is_time = [&](const Whole& whole) {
      return unit_of(whole.event, question_.weight) == Unit::nanoseconds;
    };
    if (keys_.has(By::branch)) {
      add({"Mispredicted"}, [](Row row) { return percentage(row.number("mispredicted"), row.number("self_samples")); });
    } else if (std::ranges::all_of(answer_.wholes, is_time)) {
      add({"Self time"}, [](Row row) { return amount(row.number("self_period"), Unit::nanoseconds); });
    }
    if (!keys_.has(By::data) || std::ranges::none_of(rows_, [](Row row) { return row.has("latency"); })) return;
    add({"Mean latency"}, [](Row row) {
      const std::uint64_t samples = row.number("self_samples");
      return samples == 0 || !row.has("latency") ? "" : amount(row.number("latency") / samples, Unit::events);
    });
  }

  void add_facets() {
    for (const Facet& facet : keys_.facets()) {
      const Table::Column& column = *std::ranges::find_if(table_.columns, [&](const Table::Column& one) {
        return one.name == facet.name && one.group.empty() != (facet.kind == By::field);
      });
      if (!rows_.empty() && std::ranges::all_of(rows_, [&](Row row) { return column.at(row.index).index() == 0; }))
        continue;
      add({printable(facet.heading), !column.has_texts()}, [&](Row row) -> std::string {
        const Table::Cell cell = column.at(row.index);
        if (const auto* text = std::get_if<std::string_view>(&cell)) return printable(*text);
        if (const auto* number = std::get_if<std::int64_t>(&cell)) return std::to_string(*number);
        const auto* number = std::get_if<std::uint64_t>(&cell);
        return number == nullptr ? "" : facet.kind == By::time ? seconds(*number) : std::to_string(*number);
      });
    }
  }

  void add_code() {
    const bool has_functions = keys_.has(By::function) || keys_.has(By::line);
    const auto binary_name = [](Row row) { return printable(base_name(row.text("binary"))); };
    const auto no_source = [&](Row row) {
      return row.has("binary") ? fmt::format("[unknown] ({})", binary_name(row)) : "[unknown]";
    };
    if (keys_.has(By::binary)) {
      add({"Binary", false}, [](Row row) { return row.has("binary") ? printable(row.text("binary")) : "[unknown]"; });
    } else if (has_functions && !keys_.needs_lines()) {
      add({"Binary", false}, binary_name);
    }
    if (keys_.has(By::file))
      add({"File", false}, [&](Row row) { return row.has("file") ? printable(row.text("file")) : no_source(row); });
    if (keys_.has(By::line))
      add({"Line", false}, [&](Row row) {
        return row.has("file") ? position_text(row.text("file"), row.number("line"), false) : no_source(row);
      });
    if (!has_functions) return;
    add({"Function", false}, [](Row row) {
      return printable(row.text("function")) + (row.number("inlined") != 0 ? " (inlined)" : "") +
             (row.has("found_by") ? " (tail call)" : "");
    });
  }

  const Answer& answer_;
  const Question& question_;
  SortKeys keys_;
  const Table& table_;
  std::vector<Table::Row> rows_;
};

}  // namespace

std::string report_text(const Answer& answer, const Question& question, const TextStyle& style, std::string_view note) {
  std::string text;
  for (const Whole& whole : answer.wholes) {
    std::string line = question.keys && question.keys->has(By::branch)
                           ? fmt::format("{} branches in the samples of {}", amount(whole.all.samples, Unit::samples),
                                         printable(whole.event.name))
                           : summary_of(whole);
    if (!answer.subject.empty())
      line = fmt::format("{} of {}, as shares of all {}",
                         question.shape == Question::Shape::callers ? "Callers" : "Callees", printable(answer.subject),
                         line);
    text += fmt::format("{}{}\n", style.is_markdown ? markdown_code(line) : line, note);
  }
  return text + "\n" + style.text_of(ReportGrid(answer, question).grid, answer);
}

}  // namespace perfsym::core
