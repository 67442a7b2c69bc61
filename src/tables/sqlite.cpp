#include "tables/sqlite.h"

#include "base/parts.h"

#if PERFSYM_WITH_SQLITE
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sqlite3.h>

#include "base/limits.h"
#include "base/shared_library.h"
#include "tables/profile_tables.h"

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
  PERFSYM_IMPORT_CARRIED(library, sqlite3_step);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_reset);
  PERFSYM_IMPORT_CARRIED(library, sqlite3_finalize);
};

/// In a scratch file, so that the output can appear whole, or be a pipe.
class Database {
 public:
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

  void add(const DataTable& table) {
    constexpr std::size_t kRowsAtOnce = 64;
    std::vector<std::string> columns;
    for (const DataTable::Column& column : table.columns())
      columns.push_back(fmt::format("{} {}{}", column.name, column.is_text ? "TEXT" : "INTEGER",
                                    column.name == "id" ? " PRIMARY KEY" : ""));
    run(fmt::format("CREATE TABLE {} ({})", table.name(), fmt::join(columns, ", ")));
    const std::size_t rest = table.rows() / kRowsAtOnce * kRowsAtOnce;
    insert(table, 0, rest, kRowsAtOnce);
    insert(table, rest, table.rows(), 1);
  }

  void write(OutputFile& output) const {
    std::vector<std::byte> piece(limits::kMebibyte);
    for (std::uint64_t at = 0; const std::size_t got = file_.read_at(at, piece); at += got)
      output.write(as_text(Bytes(piece).first(got)));
  }

 private:
  void check(int result) const {
    if (result != SQLITE_OK && result != SQLITE_DONE)
      throw Error(fmt::format("SQLite, in {}: {}", file_.name(), sqlite_.sqlite3_errmsg(database_.get())));
  }

  void insert(const DataTable& table, std::size_t row, std::size_t end, std::size_t at_once) {
    const std::string values = fmt::format("({})", fmt::join(std::vector(table.columns().size(), '?'), ","));
    const std::string text =
        fmt::format("INSERT INTO {} VALUES {}", table.name(), fmt::join(std::vector(at_once, values), ","));
    sqlite3_stmt* statement = nullptr;
    check(sqlite_.sqlite3_prepare_v2(database_.get(), text.c_str(), -1, &statement, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite_.sqlite3_finalize);
    for (int slot = 0; row < end;) {
      for (const DataTable::Column& column : table.columns()) bind(statement, ++slot, column.at(row));
      if (++row % at_once != 0) continue;
      check(sqlite_.sqlite3_step(statement));
      sqlite_.sqlite3_reset(statement);
      slot = 0;
    }
  }

  void bind(sqlite3_stmt* statement, int slot, const DataTable::Cell& cell) const {
    if (const auto* number = std::get_if<std::int64_t>(&cell)) {
      sqlite_.sqlite3_bind_int64(statement, slot, *number);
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

void write_sqlite(std::span<const DataTable> tables, OutputFile& output) {
  constexpr std::uint32_t kApplication = 0x7073796d;  // "psym"
  Database database;
  database.run(
      fmt::format("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA "
                  "application_id = {}; PRAGMA "
                  "user_version = {}; BEGIN",
                  kApplication, kTablesVersion));
  for (const DataTable& table : tables) database.add(table);
  database.run(
#include "embedded/views.sql.inc"
      "COMMIT");
  database.write(output);
}

}  // namespace perfsym::core
#else
namespace perfsym::core {

void require_sqlite() { throw MissingPart(parts::kSqlite); }
void write_sqlite(std::span<const DataTable> /*tables*/, OutputFile& /*output*/) { require_sqlite(); }

}  // namespace perfsym::core
#endif
