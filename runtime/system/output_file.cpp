#include "runtime/system/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <random>

namespace nttforge {
namespace {

namespace fs = std::filesystem;

constexpr int max_links = 40;

/// /proc/12/fd/1 stands for a file that is open, whatever name it seems to link to.
bool names_a_descriptor(const fs::path& path) {
  return path.native().starts_with("/proc/") && path.parent_path().filename() == "fd";
}

/// Follows links, as far as a descriptor or a name that need not exist.
fs::path destination_of(fs::path path) {
  std::error_code ignored;  // opening it will say what is wrong
  for (int links = 0; links < max_links; ++links) {
    path = fs::weakly_canonical(fs::absolute(path).parent_path(), ignored) / path.filename();
    if (names_a_descriptor(path) || !fs::is_symlink(path, ignored)) return path;
    path = path.parent_path() / fs::read_symlink(path);
  }
  fail("cannot write {}: its links go round in a circle", path.string());
}

/// Our own descriptor is shared, so that writing goes on from where the shell's last writer ended.
int open_directly(const fs::path& path) {
  const bool is_ours = path.parent_path() == fs::canonical("/proc/self/fd") && fs::is_symlink(path);
  return is_ours ? fcntl(std::stoi(path.filename()), F_DUPFD_CLOEXEC, 0)
                 : open(path.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
}

}  // namespace

bool is_database(const fs::path& path) {
  constexpr std::string_view magic = "SQLite format 3";
  std::error_code ignored;
  if (!fs::is_regular_file(path, ignored)) return false;
  const FileDescriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string start(magic.size(), '\0');
  return read(file.get(), start.data(), start.size()) > 0 && start == magic;
}

OutputFile::OutputFile(const fs::path& path, Kind kind)
    : name_(path.string()),
      kind_(kind),
      target_(destination_of(path == "-" ? "/proc/self/fd/1" : path)) {
  if (is_database(target_) && (kind != Kind::pack || fs::is_symlink(path))) {
    fail("{} is {}a database, and would be lost: choose another name",
         path == "-" ? "standard output" : name_, fs::is_symlink(path) ? "a link to " : "");
  }
  std::error_code ignored;
  if (names_a_descriptor(target_) ||
      (fs::exists(target_, ignored) && !fs::is_regular_file(target_))) {
    file_ = FileDescriptor(open_directly(target_));
    if (file_.get() < 0) fail_with_errno("cannot write " + name_);
  } else {
    open_draft();
  }
}

void OutputFile::open_draft() {
  struct stat old {};
  const bool keeps_mode = kind_ == Kind::result && stat(target_.c_str(), &old) == 0;
  // Renaming would get round a file's write protection.
  if (keeps_mode && access(target_.c_str(), W_OK) != 0) fail_with_errno("cannot write " + name_);
  const mode_t mode = keeps_mode ? old.st_mode & ACCESSPERMS : kind_ == Kind::pack ? 0444 : 0666;
  const Unbroken step;
  draft_ = target_.parent_path() / formatted(".nttforge-{:08x}.part", std::random_device{}());
  file_ = FileDescriptor(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  if (file_.get() < 0) fail_with_errno("cannot write " + name_);
  draft_removal_.emplace([this] { unlink(draft_.c_str()); });
  if (keeps_mode || kind_ == Kind::pack) fchmod(file_.get(), mode);  // whatever the umask
}

void OutputFile::commit() {
  if (!draft_removal_) return;
  std::error_code absent;
  if (fs::file_size(target_, absent) > 0 && !absent && kind_ != Kind::cache_entry) {
    if (fs::is_empty(draft_)) fail<Error>("there is nothing to write, so {} is kept", name_);
    // Otherwise a power cut could leave the name with no data.
    if (fsync(file_.get()) != 0) fail_with_errno("cannot write " + name_);
  }
  const Unbroken step;
  if (rename(draft_.c_str(), target_.c_str()) != 0) fail_with_errno("cannot write " + name_);
  draft_removal_.reset();
}

void write_file(const fs::path& path, std::string_view bytes, OutputFile::Kind kind) {
  OutputFile file(path, kind);
  file.write(bytes);
  file.commit();
}

}  // namespace nttforge
