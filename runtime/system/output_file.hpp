// Every file that nttforge writes goes through here, but for what SQLite writes.
#pragma once

#include "runtime/system/files.hpp"

namespace nttforge {

/// Appears under its name, whole, on `commit`; until then whatever had that name is untouched.
/// A link is followed. A pipe, a device or an open descriptor (/dev/stdout, or "-") is written
/// directly. Throws InvalidInput where the path leads to a database.
class OutputFile {
 public:
  enum class Kind {
    result,
    pack,         ///< May replace a database, though not through a link, and is read-only.
    cache_entry,  ///< Has its own checksum, so it need not reach the disk.
  };

  explicit OutputFile(const std::filesystem::path& path, Kind kind = Kind::result);

  void write(std::string_view bytes) { write_all(file_.get(), bytes, name_); }

  /// Throws Error if nothing was written, and the file to be replaced holds something.
  void commit();

 private:
  void open_draft();

  std::string name_;
  Kind kind_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
  FileDescriptor file_;
  std::optional<Leftover> draft_removal_;
};

void write_file(const std::filesystem::path& path, std::string_view bytes,
                OutputFile::Kind kind = OutputFile::Kind::result);

/// Whether the path leads to a file of SQLite's.
bool is_database(const std::filesystem::path& path);

}  // namespace nttforge
