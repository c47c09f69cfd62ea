#include "tuning_db/tuning_db.hpp"

#include <SQLiteCpp/SQLiteCpp.h>
#include <fmt/chrono.h>

#include "generator/leftovers.hpp"
#include "generator/target.hpp"
#include "tuning_db/ranking.hpp"

namespace nttforge {
namespace {

constexpr int application_id = 0x4e545446;  // "NTTF"
constexpr int reader_patience_ms = 250;
constexpr int writer_patience_ms = 15'000;

/// Entry i takes a file from format version i to i + 1. Released entries never change.
constexpr std::array<const char*, TuningDb::format_version> migrations{R"(
CREATE TABLE trials (
  shape TEXT NOT NULL, bucket INTEGER NOT NULL, device TEXT NOT NULL, outcome TEXT NOT NULL,
  schedule TEXT NOT NULL, milliseconds REAL NOT NULL, noise REAL NOT NULL, problem TEXT NOT NULL,
  toolchain TEXT NOT NULL, kernels TEXT NOT NULL, detail TEXT NOT NULL, date TEXT NOT NULL,
  UNIQUE (shape, bucket, device, schedule, date, milliseconds));
CREATE TABLE winners (
  shape TEXT NOT NULL, bucket INTEGER NOT NULL, device TEXT NOT NULL, outcome TEXT NOT NULL,
  schedule TEXT NOT NULL, milliseconds REAL NOT NULL, noise REAL NOT NULL, problem TEXT NOT NULL,
  toolchain TEXT NOT NULL, kernels TEXT NOT NULL, detail TEXT NOT NULL, date TEXT NOT NULL,
  UNIQUE (shape, bucket, device, outcome));
CREATE TABLE code (
  source_digest TEXT PRIMARY KEY, bytes BLOB NOT NULL, code_digest TEXT NOT NULL,
  ran_on TEXT NOT NULL);
)",
                                                                       R"(
CREATE TABLE probes (
  device TEXT NOT NULL, name TEXT NOT NULL, value REAL NOT NULL, date TEXT NOT NULL,
  UNIQUE (device, name));
)",
                                                                       R"(
CREATE TABLE architecture (name TEXT NOT NULL);
)"};

constexpr std::string_view columns =
    "shape, bucket, device, outcome, schedule, milliseconds, noise, problem, toolchain, kernels, "
    "detail, date";

void expect_ok(SQLite::Database& db, const char* check) {
  const std::string state = db.execAndGet(check).getString();
  if (state != "ok") fail<Error>("it is damaged: {}", quote(state));
}

/// 0 for a new, empty file.
int checked_version(SQLite::Database& db) {
  SQLite::Statement header(
      db,
      "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_master) "
      "FROM pragma_application_id, pragma_user_version");
  header.executeStep();
  const int id = header.getColumn(0).getInt();
  const int version = header.getColumn(1).getInt();
  const bool empty = id == 0 && version == 0 && header.getColumn(2).getInt() == 0;
  if (!empty && (id != application_id || version < 1))
    fail<Error>("it is another program's database");
  if (version > TuningDb::format_version) {
    fail<Error>("it has format {}, and this nttforge reads up to {}", version,
                TuningDb::format_version);
  }
  return version;
}

/// Formats 1 and 2 do not store it. The name says, unless a record shows another vendor's compiler.
std::string arch_of_older_file(SQLite::Database& db, int version, std::string_view name) {
  Target named;
  try {
    // sm_90-backup, sm_90_old and "sm_90 (copy)" all start with sm_90.
    const std::size_t end = name.find_first_of(" -_.(", name.starts_with("sm_") ? 3 : 0);
    named = Target::named(name.substr(0, end));
  } catch (const InvalidInput&) {
    return "";
  }
  if (version == 0) return named.arch;
  SQLite::Statement other(db, R"(
SELECT 1 FROM (SELECT toolchain FROM winners UNION ALL SELECT * FROM (SELECT toolchain FROM trials LIMIT 1))
WHERE (instr(toolchain, 'NVRTC') AND ?1 != 'cuda') OR (instr(toolchain, 'libhiprtc') AND ?1 != 'hip'))");
  other.bind(1, name_of(named.backend));
  return other.executeStep() ? "" : named.arch;
}

}  // namespace

std::string date_now() { return formatted("{:%FT%TZ}", fmt::gmtime(std::time(nullptr))); }

template <class Action>
auto TuningDb::guarded(const Action& action) const {
  try {
    return action();
  } catch (const std::runtime_error& error) {
    fail<Error>("tuning database {}: {}", file_.string(), error.what());
  }
}

std::filesystem::path TuningDb::file_in(const std::filesystem::path& folder,
                                        std::string_view arch) {
  return folder / formatted("{}.db", arch);
}

TuningDb::TuningDb(std::filesystem::path file, Access access) : file_(std::move(file)) {
  guarded([&] { prepare(access); });
}

TuningDb::~TuningDb() = default;

void TuningDb::prepare(Access access) {
  // An absolute path cannot be mistaken for a URI or for ":memory:".
  const std::filesystem::path path = std::filesystem::absolute(file_);
  if (access != Access::write) {
    // Not OPEN_READONLY, which cannot roll back what a killed writer left. SQLite itself falls
    // back to reading if the file is write-protected.
    db_ = std::make_unique<SQLite::Database>(path.string(), SQLite::OPEN_READWRITE,
                                             reader_patience_ms);
    db_->exec("PRAGMA query_only = ON");
    version_ = checked_version(*db_);
    return find_arch(access);
  }
  std::filesystem::create_directories(path.parent_path());
  db_ = std::make_unique<SQLite::Database>(
      path.string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE, writer_patience_ms);
  const Unbroken step;
  db_->exec("BEGIN IMMEDIATE");
  version_ = checked_version(*db_);
  expect_ok(*db_, "PRAGMA quick_check(1)");
  find_arch(access);
  for (; version_ < format_version; ++version_) db_->exec(migrations.at(version_));
  SQLite::Statement stamp(
      *db_, "INSERT INTO architecture SELECT ? WHERE NOT EXISTS (SELECT 1 FROM architecture)");
  stamp.bind(1, arch_);
  stamp.exec();
  // Always written, so that a file that cannot be saved is found before any tuning.
  db_->exec(formatted("PRAGMA application_id = {}; PRAGMA user_version = {}; COMMIT",
                      application_id, format_version));
}

void TuningDb::find_arch(Access access) {
  const std::string name = file_.stem();
  arch_ = version_ < 3
              ? arch_of_older_file(*db_, version_, name)
              : Target::named(db_->execAndGet("SELECT name FROM architecture").getString()).arch;
  if (access != Access::read_any_name && arch_ != name) {
    fail<Error>("its plans are for {}, not for {}", arch_.empty() ? "another architecture" : arch_,
                name);
  }
}

void TuningDb::insert(std::string_view table, const Record& record) {
  const Unbroken step;
  guarded([&] {
    SQLite::Statement statement(
        *db_,
        formatted("INSERT OR REPLACE INTO {} ({}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                  table, columns));
    int column = 0;
    const auto bind = [&](const auto&... values) { (statement.bind(++column, values), ...); };
    bind(record.shape, record.bucket, record.device, name_of(record.outcome), record.schedule,
         record.milliseconds, record.noise, record.problem, record.toolchain, record.kernels,
         record.detail, record.date);
    statement.exec();
  });
}

std::vector<Record> TuningDb::select(std::string_view table, std::string_view shape) const {
  if (version_ == 0) return {};
  return guarded([&] {
    SQLite::Statement rows(*db_, formatted("SELECT {} FROM {} WHERE shape {} ? ORDER BY rowid",
                                           columns, table, shape.empty() ? ">=" : "="));
    rows.bind(1, std::string(shape));
    std::vector<Record> records;
    while (rows.executeStep()) {
      const auto text = [&](int column) { return rows.getColumn(column).getString(); };
      records.push_back({text(0), rows.getColumn(1).getUInt(), text(2),
                         parse_name<Outcome>(text(3), "an outcome"), text(4),
                         rows.getColumn(5).getDouble(), rows.getColumn(6).getDouble(), text(7),
                         text(8), text(9), text(10), text(11)});
    }
    return records;
  });
}

void TuningDb::add_trial(const Record& trial) { insert("trials", trial); }

void TuningDb::atomically(const std::function<void()>& changes) {
  if (in_transaction_) return changes();
  const Unbroken step;
  guarded([&] { db_->exec("BEGIN IMMEDIATE"); });
  in_transaction_ = true;
  try {
    changes();
    guarded([&] { db_->exec("COMMIT"); });
  } catch (...) {
    in_transaction_ = false;
    db_->tryExec("ROLLBACK");
    throw;
  }
  in_transaction_ = false;
}

bool TuningDb::offer_winner(const Record& winner, const std::vector<Record>& beside) {
  const auto displaces = [&](Record holder) {
    const auto again = std::ranges::find(beside, holder.schedule, &Record::schedule);
    if (again == beside.end()) return outranks({winner}, {holder});
    if (!again->has_time()) return true;
    const double stored_noise = holder.noise;
    holder = *again;
    holder.noise = stored_noise;
    return !outranks({holder}, {winner});
  };
  bool stored = false;
  atomically([&] {
    stored = std::ranges::all_of(winners(winner.shape), [&](const Record& holder) {
      const bool rivals = holder.bucket == winner.bucket && holder.device == winner.device &&
                          holder.outcome == winner.outcome;
      return !rivals || displaces(holder);
    });
    if (stored) insert("winners", winner);
  });
  return stored;
}

std::size_t TuningDb::prune_trials(const std::function<bool(const Record&)>& stays) {
  std::size_t deleted = 0;
  atomically([&] {
    const std::vector<Record> all = trials();
    guarded([&] { db_->exec("DELETE FROM trials"); });
    for (const Record& trial : all) stays(trial) ? add_trial(trial) : void(++deleted);
  });
  const Unbroken step;
  guarded([&] { db_->exec("VACUUM"); });
  return deleted;
}

void TuningDb::set_probes(const std::string& device, const Probes& probes) {
  atomically([&] {
    guarded([&] {
      SQLite::Statement clear(*db_, "DELETE FROM probes WHERE device = ?");
      clear.bind(1, device);
      clear.exec();
      for (const auto& [name, value] : probes) {
        SQLite::Statement add(*db_, "INSERT INTO probes VALUES (?, ?, ?, ?)");
        add.bind(1, device);
        add.bind(2, name);
        add.bind(3, value);
        add.bind(4, date_now());
        add.exec();
      }
    });
  });
}

Probes TuningDb::probes(const std::string& device) const {
  Probes found;
  if (version_ < 2) return found;
  guarded([&] {
    SQLite::Statement rows(*db_, "SELECT name, value FROM probes WHERE device = ?");
    rows.bind(1, device);
    while (rows.executeStep()) found[rows.getColumn(0).getString()] = rows.getColumn(1).getDouble();
  });
  return found;
}

void TuningDb::add_code(const PackedCode& code) {
  guarded([&] {
    SQLite::Statement statement(*db_, "INSERT OR REPLACE INTO code VALUES (?, ?, ?, ?)");
    statement.bind(1, code.source_digest);
    statement.bind(2, code.bytes.data(), int(code.bytes.size()));
    statement.bind(3, code.code_digest);
    statement.bind(4, code.ran_on);
    statement.exec();
  });
}

std::optional<PackedCode> TuningDb::code(const std::string& source_digest) const {
  if (version_ == 0) return std::nullopt;
  return guarded([&]() -> std::optional<PackedCode> {
    SQLite::Statement row(*db_,
                          "SELECT bytes, code_digest, ran_on FROM code WHERE source_digest = ?");
    row.bind(1, source_digest);
    if (!row.executeStep()) return std::nullopt;
    return PackedCode{source_digest, row.getColumn(0).getString(), row.getColumn(1).getString(),
                      row.getColumn(2).getString()};
  });
}

std::vector<std::string> TuningDb::source_digests() const {
  std::vector<std::string> digests;
  if (version_ == 0) return digests;
  guarded([&] {
    for (SQLite::Statement rows(*db_, "SELECT source_digest FROM code"); rows.executeStep();) {
      digests.push_back(rows.getColumn(0).getString());
    }
  });
  return digests;
}

void TuningDb::check_integrity() const {
  guarded([&] { expect_ok(*db_, "PRAGMA integrity_check(1)"); });
}

std::vector<Record> TuningDb::trials(std::string_view shape) const {
  return select("trials", shape);
}
std::vector<Record> TuningDb::winners(std::string_view shape) const {
  return select("winners", shape);
}

}  // namespace nttforge
