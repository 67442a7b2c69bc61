#include "output/tables/sqlite.h"

#include "base/parts.h"

#if PERFSYM_WITH_SQLITE
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include <filesystem>

#include "base/limits.h"
#include "base/shared_library.h"
#include "base/text.h"
#include "query/profile_tables.h"

namespace perfsym::core {
namespace {

struct SqliteLibrary {
  static const SqliteLibrary& get() {
    static const SqliteLibrary loaded;
    return loaded;
  }

  CarriedLibrary library{parts::kSqlite, PERFSYM_SQLITE_SONAME};
  PERFSYM_IMPORT_CARRIED(library, sqlite3_open_v2);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_close_v2);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_errmsg);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_exec);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_prepare_v2);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_bind_int64);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_bind_text);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_bind_null);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_bind_double);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_db_config);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_column_count);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_column_name);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_column_decltype);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_column_type);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_column_int64);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_column_text);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_step);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_reset);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_finalize);
};

constexpr std::uint32_t kApplication = 0x7073796d;  // "psym"

class Database {
 public:
  /// For reading. A view or a virtual table might never end.
  explicit Database(const std::string& path) : file_(File::open_regular(path)) {
    sqlite3* opened = nullptr;
    const int result =
        sqlite_.sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &opened, SQLITE_OPEN_READONLY, nullptr);
    database_.reset(opened);
    check(result);
    for (const int option : {SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_TRUSTED_SCHEMA})
      sqlite_.sqlite3_db_config(opened, option, 0, nullptr);
  }

  /// In a scratch file, so that the output can appear whole, or be a pipe.
  Database() {
    sqlite3* opened = nullptr;
    int result = SQLITE_OK;
    file_ = File::scratch([&](const std::string& path) {
      result = sqlite_.sqlite3_open_v2(path.c_str(), &opened, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    });
    database_.reset(opened);
    check(result);
  }

  void run(const std::string& statements) {
    check(sqlite_.sqlite3_exec(database_.get(), statements.c_str(), nullptr, nullptr, nullptr));
  }

  void add(const Table& table) {
    constexpr std::size_t kRowsAtOnce = 64;
    std::vector<std::string> columns;
    for (const Table::Column& column : table.columns) {
      std::string name = column.group.empty() ? column.name : column.group + "." + printable(column.name);
      std::erase(name, '"');
      columns.push_back(fmt::format(R"("{}" {}{})", name,
                                    column.has_texts()                 ? "TEXT"
                                    : column.type == Table::Type::real ? "REAL"
                                                                       : "INTEGER",
                                    name == "id" ? " PRIMARY KEY" : ""));
    }
    run(fmt::format("CREATE TABLE {} ({})", table.name, fmt::join(columns, ", ")));
    const std::size_t rest = table.size() / kRowsAtOnce * kRowsAtOnce;
    insert(table, 0, rest, kRowsAtOnce);
    insert(table, rest, table.size(), 1);
  }

  [[nodiscard]] Table select(const std::string& name, const std::string& query) const {
    const Statement statement = prepare(query);
    sqlite3_stmt* const row = statement.get();
    Table table(name);
    for (int index = 0; index < sqlite_.sqlite3_column_count(row); ++index) {
      const char* type = sqlite_.sqlite3_column_decltype(row, index);
      table.add_column(sqlite_.sqlite3_column_name(row, index),
                       type != nullptr && std::string_view(type) == "TEXT" ? Table::Type::text : Table::Type::integer);
    }
    int result = 0;
    while ((result = sqlite_.sqlite3_step(row)) == SQLITE_ROW) {
      int index = 0;
      for (Table::Column& column : table.columns) {
        if (sqlite_.sqlite3_column_type(row, index) == SQLITE_NULL) {
          column.add({});
        } else if (column.has_texts()) {
          column.add(reinterpret_cast<const char*>(sqlite_.sqlite3_column_text(row, index)));
        } else {
          column.add(std::int64_t{sqlite_.sqlite3_column_int64(row, index)});
        }
        ++index;
      }
    }
    check(result);
    return table;
  }

  void write(OutputFile& output) const {
    std::vector<std::byte> piece(limits::kMebibyte);
    for (std::uint64_t at = 0; const std::size_t got = file_.read_at(at, piece); at += got)
      output.write(as_text(Bytes(piece).first(got)));
  }

 private:
  using Statement = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

  [[nodiscard]] Statement prepare(const std::string& text) const {
    sqlite3_stmt* statement = nullptr;
    check(sqlite_.sqlite3_prepare_v2(database_.get(), text.c_str(), -1, &statement, nullptr));
    return {statement, sqlite_.sqlite3_finalize};
  }

  void check(int result) const {
    if (result != SQLITE_OK && result != SQLITE_DONE)
      throw Error(fmt::format("SQLite, in {}: {}", file_.name(), sqlite_.sqlite3_errmsg(database_.get())));
  }

  void insert(const Table& table, std::size_t row, std::size_t end, std::size_t at_once) {
    const std::string values = fmt::format("({})", fmt::join(std::vector(table.columns.size(), '?'), ","));
    const Statement owner =
        prepare(fmt::format("INSERT INTO {} VALUES {}", table.name, fmt::join(std::vector(at_once, values), ",")));
    sqlite3_stmt* const statement = owner.get();
    for (int slot = 0; row < end;) {
      for (const Table::Column& column : table.columns) bind(statement, ++slot, column.at(row));
      if (++row % at_once != 0) continue;
      check(sqlite_.sqlite3_step(statement));
      sqlite_.sqlite3_reset(statement);
      slot = 0;
    }
  }

  void bind(sqlite3_stmt* statement, int slot, const Table::Cell& cell) const {
    if (const auto* number = std::get_if<std::int64_t>(&cell)) {
      sqlite_.sqlite3_bind_int64(statement, slot, *number);
    } else if (const auto* natural = std::get_if<std::uint64_t>(&cell)) {
      sqlite_.sqlite3_bind_int64(statement, slot, static_cast<std::int64_t>(*natural));
    } else if (const auto* real = std::get_if<double>(&cell)) {
      sqlite_.sqlite3_bind_double(statement, slot, *real);
    } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
      check(sqlite_.sqlite3_bind_text(statement, slot, text->data(), static_cast<int>(text->size()), nullptr));
    } else {
      sqlite_.sqlite3_bind_null(statement, slot);
    }
  }

  const SqliteLibrary& sqlite_ = SqliteLibrary::get();
  File file_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> database_{nullptr, sqlite_.sqlite3_close_v2};
};

}  // namespace

void require_sqlite() { SqliteLibrary::get(); }

void write_sqlite(std::deque<Table> tables, bool are_samples, OutputFile& output) {
  Database database;
  database.run(
      fmt::format("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA "
                  "application_id = {}; PRAGMA "
                  "user_version = {}; BEGIN",
                  kApplication, kTablesVersion));
  for (Table& table : tables) {
    table.make_printable();
    database.add(table);
  }
  constexpr const char* kViews =
#include "embedded/views.sql.inc"
      ;
  if (are_samples) database.run(kViews);
  database.run("COMMIT");
  database.write(output);
}

std::deque<Table> read_sqlite(const std::string& path) {
  const Database database(path);
  const auto pragma = [&](const std::string& name) {
    return database.select(name, "PRAGMA " + name).rows().at(0).number(name);
  };
  if (pragma("application_id") != kApplication)
    throw Error(path + ": this database is not one that perfsym has exported");
  if (pragma("user_version") > kTablesVersion) throw Error(path + ": a later perfsym has written it");
  const Table names = database.select("names", R"(SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0
      AND name IN ('samples', 'stacks', 'frames', 'threads', 'events', 'recordings', 'warnings'))");
  std::deque<Table> tables;
  for (const Table::Row& row : names.rows()) {
    const std::string name(row.text("name"));
    tables.push_back(database.select(name, "SELECT * FROM " + name));
  }
  return tables;
}

}  // namespace perfsym::core
#else
namespace perfsym::core {

void require_sqlite() { throw MissingPart(parts::kSqlite); }
void write_sqlite(std::deque<Table> /*tables*/, bool /*are_samples*/, OutputFile& /*output*/) { require_sqlite(); }
std::deque<Table> read_sqlite(const std::string& /*path*/) { throw MissingPart(parts::kSqlite); }

}  // namespace perfsym::core
#endif
