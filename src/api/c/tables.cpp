#include <fmt/format.h>

#include "answers/exports.h"
#include "answers/questions.h"
#include "api/c/calls.h"
#include "output/tables/arrow_stream.h"

using namespace perfsym::core;

struct perfsym_tables {
  [[nodiscard]] const Table& at(std::size_t index) const {
    return index < all->size() ? (*all)[index] : throw std::invalid_argument("there is no such table");
  }

  std::shared_ptr<const std::deque<Table>> all;
  std::vector<std::string> warnings;
};

namespace {

Table::Cell as_arrow_has_it(const Table::Cell& cell) {
  const auto* natural = std::get_if<std::uint64_t>(&cell);
  return natural == nullptr ? cell : static_cast<std::int64_t>(*natural);
}

std::vector<std::string> paths_from(const char* const* paths, std::size_t count) {
  if (count == 0 || std::count(paths, paths + count, nullptr) > 0) throw std::invalid_argument("give a recording");
  return {paths, paths + count};
}

perfsym_tables* finished(Collection& collection, const Request& request, std::deque<Table> tables) {
  collection.code().finder.check_unchanged();
  collection.check_corruption(request.is_strict);
  for (Table& table : tables) table.make_printable();
  return new perfsym_tables{std::make_shared<const std::deque<Table>>(std::move(tables)), collection.warnings()};
}

perfsym_tables* new_tables(std::vector<std::string> paths, std::string_view name, Request request) {
  using enum Question::Kind;
  const std::map<std::string_view, Question::Kind> kinds{
      {"samples", samples},   {"sums", sums}, {"waits", waits},       {"latency", latency},
      {"executed", executed}, {"diff", diff}, {"annotate", annotate}, {"doctor", doctor}};
  if (!kinds.contains(name))
    throw std::invalid_argument(fmt::format("'{}' is no question; perfsym.h lists them", name));
  Question& question = request.question;
  question.kind = kinds.at(name);
  if ((question.kind == diff) == request.earlier.empty())
    throw std::invalid_argument("diff, and nothing else, needs the option before");
  if (question.kind == annotate && question.subject.empty())
    throw std::invalid_argument("annotate needs the option subject");
  question.earlier_runs = static_cast<std::uint32_t>(request.earlier.size());
  paths.insert(paths.begin(), request.earlier.begin(), request.earlier.end());
  if (question.kind == sums && question.shape == Question::Shape::ranking) {
    question.keys = question.keys.value_or(SortKeys());
    question.keys->keys.push_back({SortKey::Kind::event});
  }
  request.set_recordings(std::move(paths));
  request.session.uses_threads = true;
  prepare_question(request, false);
  Collection collection(request.session, request.recordings(), question.edits);
  return finished(collection, request, ask(collection, question).tables);
}

}  // namespace

perfsym_status perfsym_tables_open(const char* const* paths, std::size_t path_count, const char* question,
                                   const perfsym_options* options, perfsym_tables** tables) {
  return made(
      tables, [&] { return new_tables(paths_from(paths, path_count), question, options_or_defaults(options)); }, paths,
      question);
}

perfsym_status perfsym_export(const char* const* paths, std::size_t path_count, const char* format, const char* output,
                              const perfsym_options* options, perfsym_tables** warnings) {
  const auto write = [&] {
    Request request = options_or_defaults(options);
    if (std::ranges::count(split("folded jsonl pprof firefox sqlite autofdo bolt html svg", ' '), format) == 0)
      throw std::invalid_argument(fmt::format("'{}' is no format; perfsym.h lists them", format));
    request.exported.format = format;
    request.set_recordings(paths_from(paths, path_count));
    request.session.uses_threads = true;
    const OutputPath path{output, true};
    const std::unique_ptr<OutputFile> file = prepare_export(request, path);
    Collection collection(request.session, request.recordings(), request.question.edits);
    write_export(collection, request, path, *file);
    std::unique_ptr<perfsym_tables> result(finished(collection, request, {}));
    file->commit();
    return result.release();
  };
  return made(warnings, write, paths, format, output);
}

const char* perfsym_tables_name(const perfsym_tables* tables, std::size_t table) {
  return tables != nullptr && table < tables->all->size() ? (*tables->all)[table].name.c_str() : nullptr;
}

perfsym_status perfsym_tables_value(const perfsym_tables* tables, std::size_t table, std::size_t row,
                                    std::size_t column, perfsym_value* value) {
  const auto find = [&] {
    *value = {};
    const std::deque<Table::Column>& columns = tables->at(table).columns;
    if (row < tables->at(table).size() && column < columns.size())
      *value = value_of(columns[column].name.c_str(), as_arrow_has_it(columns[column].at(row)));
  };
  return guarded(find, tables, value);
}

perfsym_status perfsym_tables_stream(const perfsym_tables* tables, std::size_t table, ArrowArrayStream* stream) {
  return guarded([&] { open_arrow_stream({tables->all, &tables->at(table)}, stream); }, tables, stream);
}

const char* perfsym_tables_warning(const perfsym_tables* tables, std::size_t index) {
  return tables != nullptr && index < tables->warnings.size() ? tables->warnings[index].c_str() : nullptr;
}

void perfsym_tables_free(perfsym_tables* tables) { delete tables; }
