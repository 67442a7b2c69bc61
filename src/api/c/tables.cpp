#include <fmt/format.h>

#include "api/c/calls.h"
#include "query/edited_profile.h"
#include "session/collection.h"
#include "tables/answer_tables.h"
#include "tables/arrow_stream.h"
#include "tables/profile_tables.h"

using namespace perfsym::core;

struct perfsym_tables {
  [[nodiscard]] const DataTable& at(std::size_t index) const {
    return index < all->size() ? (*all)[index] : throw std::invalid_argument("there is no such table");
  }

  std::shared_ptr<const std::vector<DataTable>> all;
  std::vector<std::string> warnings;
};

namespace {

std::vector<DataTable> answer(std::string_view question, Collection& collection, const SortKeys& keys) {
  if (question == "executed") {
    ExecutedCode code;
    do {
      code.add(collection.session().workload(), false);
    } while (collection.advance());
    return executed_tables(code, collection.session().symbolizer());
  }
  Profile profile =
      collection.aggregate(question == "sums" ? Aggregator::Detail::thread_names : Aggregator::Detail::samples, keys);
  Session& session = collection.session();
  session.code().diagnostics.warn_all(edit_stacks(profile, collection.edits()));
  if (question == "samples") return profile_tables(profile, session.jobs());
  if (question == "sums") return {sum_table(profile, keys)};
  const FrameGroups groups(profile, {});
  return {delay_table((question == "waits" ? rank_waits : rank_calls)(profile, groups, 0), question == "waits")};
}

perfsym_tables* new_tables(const std::vector<std::string>& paths, std::string_view question, LibraryOptions options) {
  const bool is_delay = question == "waits" || question == "latency";
  if (!is_delay && question != "samples" && question != "sums" && question != "executed")
    throw std::invalid_argument(fmt::format("'{}' is none of samples, sums, waits, latency and executed", question));
  if (paths.empty() || (question == "latency" && paths.size() > 1)) throw std::invalid_argument("give one recording");
  if (question != "sums") options.keys = question == "waits" ? SortKeys::parse("wait") : SortKeys();
  if (question != "samples") options.session.symbols.lines = options.keys.needs_lines();
  if (is_delay) options.session.samples.timing = question == "waits" ? Timing::waits : Timing::calls;
  options.edits.charges_askers = options.edits.hides_scheduler = is_delay;
  options.session.uses_threads = true;
  Collection collection(options.session, paths, options.edits);
  auto all = std::make_shared<const std::vector<DataTable>>(answer(question, collection, options.keys));
  collection.session().code().finder.check_unchanged();
  collection.check_corruption(options.is_strict);
  return new perfsym_tables{std::move(all), collection.warnings()};
}

}  // namespace

perfsym_status perfsym_tables_open(const char* const* paths, std::size_t path_count, const char* question,
                                   const perfsym_options* options, perfsym_tables** tables) {
  const auto open = [&] {
    if (std::count(paths, paths + path_count, nullptr) > 0) throw std::invalid_argument("a path is null");
    return new_tables({paths, paths + path_count}, question, options_or_defaults(options));
  };
  return made(tables, open, paths, question);
}

const char* perfsym_tables_name(const perfsym_tables* tables, std::size_t table) {
  return tables != nullptr && table < tables->all->size() ? (*tables->all)[table].name().c_str() : nullptr;
}

perfsym_status perfsym_tables_value(const perfsym_tables* tables, std::size_t table, std::size_t row,
                                    std::size_t column, perfsym_value* value) {
  const auto find = [&] {
    *value = {};
    const std::vector<DataTable::Column>& columns = tables->at(table).columns();
    if (row < tables->at(table).rows() && column < columns.size())
      *value = value_of(columns[column].name.c_str(), columns[column].at(row));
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
