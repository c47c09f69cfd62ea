#pragma once

#include <filesystem>
#include <utility>

#include "generator/leftovers.hpp"
#include "generator/support.hpp"

namespace nttforge {

/// A library or program is nowhere that was searched, as against there and broken.
class NotInstalled : public Error {
 public:
  using Error::Error;
};

/// Empty if the variable is unset or blank.
std::optional<std::string> environment(const char* name);

/// Throws with `what` and the reason that errno gives.
template <class Failure = Error>
[[noreturn]] void fail_with_errno(std::string_view what) {
  fail<Failure>("{}: {}", what, std::generic_category().message(errno));
}

class FileDescriptor {
 public:
  explicit FileDescriptor(int descriptor = -1) : descriptor_(descriptor) {}
  FileDescriptor(FileDescriptor&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)) {}
  FileDescriptor& operator=(FileDescriptor&& other) noexcept;
  ~FileDescriptor();

  /// A file that has no name, and lives in memory.
  static FileDescriptor in_memory(std::string_view contents = {});

  int get() const { return descriptor_; }
  std::string path() const { return formatted("/proc/self/fd/{}", descriptor_); }

 private:
  int descriptor_;
};

/// Reads until `bytes` have come or the file ends; returns how many came.
std::size_t read_some(int descriptor, void* to, std::size_t bytes, std::string_view name);
void write_all(int descriptor, std::string_view bytes, std::string_view name);

/// For both, "-" is standard input.
FileDescriptor open_input(const std::filesystem::path& path);
std::string read_file(const std::filesystem::path& path);

/// The same without a byte-order mark. Refuses UTF-16 by name.
std::string read_text(const std::string& path);

/// A private folder under $TMPDIR, removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
  std::optional<Leftover> removal_;
};

}  // namespace nttforge
