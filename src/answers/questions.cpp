#include "answers/questions.h"

#include "diagnosis/advice.h"
#include "ingest/executed_code.h"
#include "query/profile_tables.h"

namespace perfsym::core {
namespace {

void prepare_sums(Request& request) {
  Question& question = request.question;
  const bool is_ranking = question.shape == Question::Shape::ranking;
  if (!is_ranking && question.keys && (question.keys->keys.size() > 1 || !question.keys->has(SortKey::Kind::function)))
    throw UsageError("--tree, --callers and --callees list functions, and do not go with --sort");
  if (is_ranking && question.depth) throw UsageError("--depth goes with --tree, --callers or --callees");
  if (!is_ranking) return;
  request.charge_waits_to_askers();
  if (!question.keys && request.session.samples.timing != Timing::none)
    question.keys = SortKeys::parse("state,wait,function");
}

using Ends = std::pair<const Location*, const Location*>;

void add_executed(Table& table, const ExecutedCode::Pairs& pairs, Symbolizer& symbolizer) {
  using Row = std::pair<Ends, ExecutedCode::Count>;
  std::vector<Row> rows(pairs.begin(), pairs.end());
  std::ranges::sort(
      rows,
      [](const Ends& one, const Ends& other) {
        return one.first != other.first ? comes_before(*one.first, *other.first)
                                        : comes_before(*one.second, *other.second);
      },
      &Row::first);
  const auto column = table.fill_from(rows);
  const auto add_address = [&](const std::string& name, const Location* Ends::* end) {
    column(name, [&](const Row& row) {
      const std::optional<ElfAddress> address = (row.first.*end)->address();
      return only_if(address.has_value(), address.value_or(ElfAddress()).value);
    });
  };
  const auto add_end = [&](const std::string& prefix, const std::string& address, const Location* Ends::* end) {
    column(prefix + "binary",
           [&](const Row& row) { return (row.first.*end)->image == nullptr ? "" : (row.first.*end)->image->name(); });
    column(prefix + "function", [&](const Row& row) { return symbolizer.resolve(*(row.first.*end)).function().name; });
    add_address(prefix + address, end);
  };
  column("count", [](const Row& row) { return row.second.times; });
  if (table.name == "ranges") {
    add_end("", "first", &Ends::first);
    return add_address("last", &Ends::second);
  }
  column("mispredicted", [](const Row& row) { return row.second.mispredicted; });
  add_end("from_", "address", &Ends::first);
  add_end("to_", "address", &Ends::second);
}

Answer executed_code(Collection& collection) {
  ExecutedCode code;
  do {
    code.add(collection.session().workload(), false);
  } while (collection.advance());
  Answer answer;
  add_executed(answer.add_table("ranges"), code.ranges(), collection.code().symbolizer);
  add_executed(answer.add_table("branches"), code.branches, collection.code().symbolizer);
  return answer;
}

Answer diagnose(Collection& collection) {
  Profile& profile = collection.aggregate_unedited({{.stack_sizes = true}});
  profile.canonicalize();
  Answer answer{advice_tables(examine(profile), collection.session().metadata(), collection.code().finder)};
  answer.warnings = collection.session().warnings();
  std::ranges::copy(collection.damage(), std::back_inserter(answer.warnings));
  return answer;
}

}  // namespace

void prepare_question(Request& request, bool is_for_people) {
  using enum Question::Kind;
  Question& question = request.question;
  SessionOptions& session = request.session;
  if (is_one_of(question.kind, waits, latency))
    session.samples.timing = question.kind == waits ? Timing::waits : Timing::calls;
  if (!is_one_of(question.kind, doctor, samples, executed)) request.infer_by_default();
  if (is_one_of(question.kind, waits, latency, diff)) request.charge_waits_to_askers();
  if (question.kind == sums) prepare_sums(request);
  if (!is_one_of(question.kind, annotate, doctor, samples))
    session.symbols.lines = question.keys && question.keys->needs_lines();
  if (is_for_people) question.context_lines = 2;
  if (is_one_of(question.kind, latency, doctor) && request.recordings().size() > 1)
    throw UsageError("give one recording");
}

Answer ask(Collection& collection, const Question& question) {
  const SortKeys keys = question.keys.value_or(SortKeys());
  Answer answer;
  switch (question.kind) {
    case Question::Kind::sums: answer = sum_up(collection.aggregate({.keys = keys}), question); break;
    case Question::Kind::annotate: answer = annotate(collection.aggregate(), question); break;
    case Question::Kind::diff:
      answer = compare(collection.aggregate({{.recordings = true}}), question);
      collection.code().diagnostics.warn_all(answer.warnings);
      std::ranges::copy(collection.damage(), std::back_inserter(answer.warnings));
      break;
    case Question::Kind::waits:
      return rank_delays(collection.aggregate({kEachSample, SortKeys::parse("wait")}), question);
    case Question::Kind::latency: return rank_delays(collection.aggregate({kEachSample}), question);
    case Question::Kind::doctor: return diagnose(collection);
    case Question::Kind::executed: return executed_code(collection);
    case Question::Kind::samples: {
      const unsigned jobs = collection.session().jobs();
      return {profile_tables(collection.aggregate({kEachSample}), jobs)};
    }
  }
  if (!keys.has(SortKey::Kind::event))
    collection.show_events(question.kind == Question::Kind::sums ? answer.wholes.size() : 1);
  return answer;
}

}  // namespace perfsym::core
