#include "output/report.h"

#include "output/json_object.h"
#include "output/table.h"

namespace perfsym::core {
namespace {

using By = SortKey::Kind;

/// A share in one column.
struct ShownRow {
  const Share* share;
  std::size_t column;
};

std::string cell_of(const Tag::Value& value, const Facet& facet) {
  if (const auto* text = std::get_if<std::string_view>(&value)) return printable(*text);
  if (const auto* number = std::get_if<std::int64_t>(&value)) return std::to_string(*number);
  const auto* number = std::get_if<std::uint64_t>(&value);
  if (number == nullptr) return "";
  return facet.kind == By::time ? seconds(*number) : std::to_string(*number);
}

std::string ratio_of(std::uint64_t part, std::uint64_t whole) {
  return whole == 0 ? "" : fmt::format("{:#.3g}", static_cast<double>(part) / static_cast<double>(whole));
}

/// A row without a mark is the only one under the row above it, so that a long chain of calls takes no room.
std::vector<std::string> tree_indents(std::span<const Share> shares, std::size_t count) {
  std::vector<bool> has_later(shares.size());
  std::vector<bool> is_open;  // by depth: a later sibling has been seen
  for (std::size_t index = shares.size(); index-- > 0;) {
    is_open.resize(shares[index].depth + 1);
    has_later[index] = is_open.back();
    is_open.back() = true;
  }
  std::vector<std::string> indents;
  std::vector<std::string> stems{""};  // by depth: what stands before the rows under that one
  for (std::size_t index = 0; index < count; ++index) {
    const bool has_earlier = stems.size() > shares[index].depth;
    stems.resize(shares[index].depth);
    const bool is_alone = !has_earlier && !has_later[index];
    indents.push_back(stems.back() + (is_alone ? "" : has_later[index] ? "├ " : "└ "));
    stems.push_back(stems.back() + (is_alone ? "" : has_later[index] ? "│ " : "  "));
  }
  return indents;
}

class ReportWriter {
 public:
  ReportWriter(const Report& report, const TableStyle& style)
      : report_(report),
        ranking_(report.ranking),
        keys_(report.keys),
        style_(style),
        facets_(keys_.facets()),
        is_side_by_side_(report.events.size() > 1 && !keys_.has(By::event)),
        has_penalties_(keys_.has(By::branch) || std::ranges::any_of(ranking_.shares, &Share::penalty)) {
    for (const Share& share : ranking_.shares) {
      if (is_side_by_side_ || share.columns.front().total.samples > 0) lines_.push_back({&share, share.column});
    }
    all_lines_ = lines_.size();
    lines_.resize(std::min(lines_.size(), style.most_rows));
  }

  [[nodiscard]] std::string json() const {
    std::string text;
    for (const ShownRow& line : lines_) {
      for (std::size_t column = line.column; column < (is_side_by_side_ ? report_.events.size() : line.column + 1);
           ++column)
        text += json_of({line.share, column}).line();
    }
    return text;
  }

  [[nodiscard]] std::string text() const {
    Table table;
    add_cost_columns(table);
    add_key_columns(table);
    if (report_.is_tree) table.indents = tree_indents(ranking_.shares, lines_.size());
    std::string heading;
    for (std::size_t column = 0; column < report_.events.size(); ++column) {
      const Event& event = *report_.events[column];
      const Cost& whole = ranking_.wholes[column];
      heading += keys_.has(By::branch)
                     ? fmt::format("{} branches in the samples of {}", amount(whole.samples, Unit::samples),
                                   printable(event.name))
                     : profile_summary(event, whole, ranking_.left_out[column], ranking_.stitched[column]);
      heading += report_.note + "\n";
    }
    return fmt::format("{}\n{}{}", heading, table.text(style_.width), style_.ending(all_lines_));
  }

 private:
  static const Costs& costs_of(const ShownRow& line) { return line.share->columns[line.column - line.share->column]; }
  [[nodiscard]] double percent(const Cost& cost, std::size_t column) const {
    return percent_of(cost.by(style_.weight), ranking_.wholes[column].by(style_.weight));
  }
  [[nodiscard]] bool has_functions() const { return keys_.has(By::function) || keys_.has(By::line); }

  template <class CellOf>
  void add_column(Table& table, Table::Column column, CellOf cell) const {
    table.columns.push_back(std::move(column));
    table.rows.resize(lines_.size());
    for (std::size_t row = 0; row < lines_.size(); ++row) table.rows[row].push_back(cell(lines_[row]));
  }

  void add_cost_columns(Table& table) const {
    const auto share_of = [&](const Cost& cost, std::size_t column) {
      return fmt::format("{:.2f}%", percent(cost, column));
    };
    if (is_side_by_side_) {
      const auto part = report_.goes_by_total ? &Costs::total : &Costs::self;
      const auto name_of_column = [&](std::size_t column) { return printable(report_.events[column]->bare_name()); };
      for (std::size_t column = 0; column < report_.events.size(); ++column)
        add_column(table, {name_of_column(column)},
                   [&](const ShownRow& line) { return share_of(line.share->columns[column].*part, column); });
      for (std::size_t column = 1; column < report_.events.size(); ++column) {
        add_column(table, {name_of_column(column) + "/" + name_of_column(0)}, [&](const ShownRow& line) {
          return ratio_of((line.share->columns[column].*part).period, (line.share->columns[0].*part).period);
        });
      }
      return;
    }
    add_column(table, {"Self"}, [&](const ShownRow& line) { return share_of(costs_of(line).self, line.column); });
    add_column(table, {"Total"}, [&](const ShownRow& line) { return share_of(costs_of(line).total, line.column); });
    add_column(table, {keys_.has(By::branch) ? "Branches" : "Samples"},
               [](const ShownRow& line) { return amount(costs_of(line).self.samples, Unit::samples); });
    const auto is_time = [&](const Event* event) { return unit_of(*event, style_.weight) == Unit::nanoseconds; };
    if (keys_.has(By::branch)) {
      add_column(table, {"Mispredicted"},
                 [](const ShownRow& line) { return percentage(line.share->penalty, costs_of(line).self.samples); });
    } else if (std::ranges::all_of(report_.events, is_time)) {
      add_column(table, {"Self time"},
                 [](const ShownRow& line) { return amount(costs_of(line).self.period, Unit::nanoseconds); });
    }
    if (has_penalties_ && keys_.has(By::data)) {
      add_column(table, {"Mean latency"}, [](const ShownRow& line) {
        return line.column > 0 || costs_of(line).self.samples == 0
                   ? ""
                   : amount(line.share->penalty / costs_of(line).self.samples, Unit::events);
      });
    }
  }

  void add_key_columns(Table& table) const {
    if (keys_.has(By::event))
      add_column(table, {"Event", false},
                 [&](const ShownRow& line) { return printable(report_.events[line.column]->name); });
    for (std::size_t index = 0; index < facets_.size(); ++index) {
      const auto any_holds = [&](auto test) {
        return std::ranges::any_of(lines_, [&](const ShownRow& line) { return test(line.share->values[index]); });
      };
      if (!lines_.empty() && !any_holds([](const Tag::Value& value) { return value != Tag::Value(); })) continue;
      const bool is_text =
          any_holds([](const Tag::Value& value) { return std::holds_alternative<std::string_view>(value); });
      add_column(table, {printable(facets_[index].heading), !is_text},
                 [&](const ShownRow& line) { return cell_of(line.share->values[index], facets_[index]); });
    }
    const auto add_code_column = [&](std::string heading, auto cell) {
      add_column(table, {std::move(heading), false}, [&](const ShownRow& line) { return cell(line.share->code); });
    };
    const auto no_source = [](const FrameGroup& code) {
      return code.binary.empty() ? "[unknown]" : fmt::format("[unknown] ({})", printable(base_name(code.binary)));
    };
    if (keys_.has(By::binary)) {
      add_code_column(
          "Binary", [](const FrameGroup& code) { return code.binary.empty() ? "[unknown]" : printable(code.binary); });
    } else if (has_functions() && !keys_.needs_lines()) {
      add_code_column("Binary", [](const FrameGroup& code) { return printable(base_name(code.binary)); });
    }
    if (keys_.has(By::file))
      add_code_column(
          "File", [&](const FrameGroup& code) { return code.file.empty() ? no_source(code) : printable(code.file); });
    if (keys_.has(By::line)) {
      add_code_column("Line", [&](const FrameGroup& code) {
        return code.file.empty() ? no_source(code) : position_text({code.file, code.line}, false);
      });
    }
    if (!has_functions()) return;
    add_code_column("Function", [](const FrameGroup& code) {
      return printable(code.title) + (code.is_only_inlined ? " (inlined)" : "") +
             (code.is_only_tail_call ? " (tail call)" : "");
    });
  }

  [[nodiscard]] JsonObject json_of(const ShownRow& line) const {
    const FrameGroup& code = line.share->code;
    JsonObject json;
    if (has_functions()) json.text("sym", code.name).text("function", code.title).flag("inlined", code.is_only_inlined);
    if (code.is_only_tail_call) json.text("found_by", name_of(FoundBy::tail_call));
    if (keys_.looks_at_frames()) json.text_or_null("dso", code.binary);
    if (keys_.needs_lines()) json.text_or_null("file", code.file);
    if (keys_.has(By::line)) json.number_or_null("line", code.line);
    JsonObject fields;
    for (std::size_t index = 0; index < facets_.size(); ++index)
      (facets_[index].kind == By::field ? fields : json).any(facets_[index].name, line.share->values[index]);
    if (keys_.has(By::field)) json.raw("fields", fields.str());
    if (report_.is_tree) json.number("depth", line.share->depth);
    const auto& [self, total] = costs_of(line);
    json.text("event", report_.events[line.column]->name)
        .number("self_samples", self.samples)
        .number("total_samples", total.samples);
    json.number("self_period", self.period).number("total_period", total.period);
    json.raw("self_percent", fmt::format("{:.4f}", percent(self, line.column)))
        .raw("total_percent", fmt::format("{:.4f}", percent(total, line.column)));
    if (has_penalties_ && line.column == 0)
      json.number(keys_.has(By::branch) ? "mispredicted" : "latency", line.share->penalty);
    return json;
  }

  const Report& report_;
  const Ranking& ranking_;
  const SortKeys& keys_;
  const TableStyle& style_;
  std::vector<Facet> facets_;
  bool is_side_by_side_;
  bool has_penalties_;
  std::vector<ShownRow> lines_;
  std::size_t all_lines_ = 0;
};

}  // namespace

std::string TableStyle::ending(std::size_t rows) const {
  return rows > most_rows ? fmt::format("... and {}\n", counted(rows - most_rows, "more row")) : "";
}

std::string profile_summary(const Event& event, const Cost& whole, const Cost& left_out, const Cost& stitched) {
  return fmt::format(
      "{} {}{} of {}, {}{}{}{}", amount(whole.samples, Unit::samples),
      event.origin == Event::Origin::timed ? "interval" : "sample", whole.samples == 1 ? "" : "s",
      printable(event.name), amount(whole.period, unit_of(event, Weight::period)), event.counts_time() ? "" : " events",
      left_out.samples == 0
          ? ""
          : fmt::format("; the transforms keep {}", percentage(whole.period - left_out.period, whole.period)),
      stitched.samples == 0 ? ""
                            : fmt::format("; {} of stacks are stitched", percentage(stitched.samples, whole.samples)));
}

std::string report_text(const Report& report, const TableStyle& style) {
  const ReportWriter writer(report, style);
  return style.format == TableFormat::jsonl ? writer.json() : writer.text();
}

}  // namespace perfsym::core
