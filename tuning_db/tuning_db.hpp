// One architecture's SQLite file. docs/database.md describes the format.
#pragma once

#include <filesystem>
#include <functional>
#include <memory>

#include "tuning_db/record.hpp"

namespace SQLite {
class Database;
}

namespace nttforge {

/// Every method throws Error, with the file's name, if the file is damaged, locked or too new.
class TuningDb {
 public:
  /// `read` and `write` insist that the file be named after the architecture that it holds.
  enum class Access { read, write, read_any_name };

  static constexpr int format_version = 3;

  static std::filesystem::path file_in(const std::filesystem::path& folder, std::string_view arch);

  /// A writer creates the file, and waits for other writers. A reader does neither.
  TuningDb(std::filesystem::path file, Access access);
  ~TuningDb();

  /// Empty if the file is of format 1 or 2, and its name does not start with an architecture that
  /// its records could be of.
  const std::string& arch() const { return arch_; }

  void add_trial(const Record& trial);

  /// Stores `winner` unless one with the same shape, bucket, device and outcome is there and
  /// is not outranked. Returns whether it was stored.
  ///
  /// `beside` has what became of schedules that were timed by turns with `winner`. If the holder's
  /// is among them, that time stands for the stored one, and a failure forfeits its place.
  bool offer_winner(const Record& winner, const std::vector<Record>& beside = {});

  /// Replaces all that is known of `device`.
  void set_probes(const std::string& device, const Probes& probes);
  Probes probes(const std::string& device) const;

  void add_code(const PackedCode& code);
  std::optional<PackedCode> code(const std::string& source_digest) const;
  std::vector<std::string> source_digests() const;

  /// Makes all that `changes` does one step, or none of it if that throws.
  void atomically(const std::function<void()>& changes);

  /// Deletes the trials that `stays` turns down, gives their space back, and counts them.
  std::size_t prune_trials(const std::function<bool(const Record&)>& stays);

  /// Reads every page.
  void check_integrity() const;

  /// An empty `shape` selects all.
  std::vector<Record> trials(std::string_view shape = {}) const;
  std::vector<Record> winners(std::string_view shape = {}) const;

 private:
  template <class Action>
  auto guarded(const Action& action) const;

  void prepare(Access access);
  void find_arch(Access access);
  void insert(std::string_view table, const Record& record);
  std::vector<Record> select(std::string_view table, std::string_view shape) const;

  std::filesystem::path file_;
  std::unique_ptr<SQLite::Database> db_;
  std::string arch_;
  int version_ = format_version;  ///< A reader leaves an older file as it is. 0 if it is empty.
  bool in_transaction_ = false;
};

}  // namespace nttforge
