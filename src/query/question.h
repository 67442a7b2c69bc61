#pragma once

#include <array>

#include "query/stack_edits.h"
#include "query/table.h"
#include "store/profile.h"
#include "store/sort_keys.h"

namespace perfsym::core {

/// What the commands, the library and the terminal ask of a profile.
struct Question {
  enum class Kind : std::uint8_t { sums, waits, latency, diff, annotate, doctor, samples, executed };
  /// Of sums. A row of the last three is a path of calls.
  enum class Shape : std::uint8_t { ranking, tree, callers, callees };

  /// Whether rows stand under one another.
  [[nodiscard]] bool is_nested() const { return shape == Shape::tree || depth.value_or(1) != 1; }

  Kind kind = Kind::sums;
  Shape shape = Shape::ranking;
  StackEdits edits;
  std::optional<SortKeys> keys;
  std::string subject;  ///< A function, or a source file to annotate.
  Weight weight = Weight::period;
  bool goes_by_total = false;
  std::optional<std::size_t> depth;  ///< 0 is no limit.
  std::optional<double> least_percent;
  std::optional<std::size_t> most_rows;  ///< 0 is no limit.
  std::optional<std::size_t> slowest;    ///< The longest cases to keep of each wait or call.
  std::uint32_t earlier_runs = 0;        ///< In a comparison, so many of the recordings are one side.
  bool normalizes = false;
  std::array<double, 2> work{1, 1};   ///< How many requests or the like each side's runs have served.
  std::optional<double> most_growth;  ///< In percent of the total before.
  bool shows_source = true;
  std::uint32_t context_lines = 0;  ///< Of source, around those that cost something.
};

/// What the shares of one event, or of one side of a comparison, are shares of.
struct Whole {
  Profile::Event event;
  Cost all;  ///< With what is left out.
  Cost left_out;
  Cost stitched;
};

struct Answer {
  /// It must have one of that name.
  [[nodiscard]] const Table& table(std::string_view name) const {
    return *std::ranges::find(tables, name, &Table::name);
  }
  Table& add_table(std::string name) { return tables.emplace_back(std::move(name)); }
  /// Drops those past `most_rows`.
  template <class Rows>
  void keep_first(Rows& rows, const Question& question) {
    if (question.most_rows.value_or(0) == 0 || rows.size() <= *question.most_rows) return;
    more_rows = rows.size() - *question.most_rows;
    rows.resize(*question.most_rows);
  }

  std::deque<Table> tables;  ///< The first has the rows that were asked for.
  std::vector<Whole> wholes;
  std::size_t more_rows = 0;
  std::string subject;  ///< As it was found.
  std::vector<std::string> warnings;
};

// docs/tables.md lists the columns. The profile's stacks have been edited. These throw Error.

Answer sum_up(const Profile& profile, const Question& question);
/// For `waits` and `latency`. It uses up the timeline.
Answer rank_delays(Profile& profile, const Question& question);
/// Afterwards, the samples of both sides that count the same are of the profile's first chosen event.
Answer compare(Profile& profile, const Question& question);
Answer annotate(const Profile& profile, const Question& question);

}  // namespace perfsym::core
