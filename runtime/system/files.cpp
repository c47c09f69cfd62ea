#include "runtime/system/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <random>

namespace nttforge {

namespace fs = std::filesystem;

std::optional<std::string> environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

FileDescriptor& FileDescriptor::operator=(FileDescriptor&& other) noexcept {
  std::swap(descriptor_, other.descriptor_);
  return *this;
}

FileDescriptor::~FileDescriptor() {
  if (descriptor_ >= 0) close(descriptor_);
}

FileDescriptor FileDescriptor::in_memory(std::string_view contents) {
  FileDescriptor file(memfd_create("nttforge", MFD_CLOEXEC));
  if (file.get() < 0) fail_with_errno("cannot create a file in memory");
  write_all(file.get(), contents, "a file in memory");
  return file;
}

std::size_t read_some(int descriptor, void* to, std::size_t bytes, std::string_view name) {
  std::size_t done = 0;
  while (done < bytes) {
    const ssize_t count = read(descriptor, static_cast<char*>(to) + done, bytes - done);
    if (count == 0) break;
    if (count < 0 && errno != EINTR)
      fail_with_errno<InvalidInput>(formatted("cannot read {}", name));
    done += std::max<ssize_t>(count, 0);
  }
  return done;
}

void write_all(int descriptor, std::string_view bytes, std::string_view name) {
  while (!bytes.empty()) {
    const ssize_t count = write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno != EINTR) fail_with_errno(formatted("cannot write {}", name));
    bytes.remove_prefix(std::max<ssize_t>(count, 0));
  }
}

FileDescriptor open_input(const fs::path& path) {
  FileDescriptor file(path == "-" ? dup(STDIN_FILENO) : open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) fail_with_errno<InvalidInput>("cannot read " + path.string());
  return file;
}

std::string read_file(const fs::path& path) {
  const FileDescriptor file = open_input(path);
  std::string contents;
  std::size_t size = 0;
  while (size == contents.size()) {
    contents.resize(2 * size + (64 << 10));
    size += read_some(file.get(), contents.data() + size, contents.size() - size, path.string());
  }
  contents.resize(size);
  return contents;
}

std::string read_text(const std::string& path) {
  std::string text = read_file(path);
  if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff"))
    fail("{} is UTF-16: save it as UTF-8", path);
  if (text.starts_with("\xef\xbb\xbf")) text.erase(0, 3);
  return text;
}

OutputFile::OutputFile(const fs::path& path) : path_(path) {
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (path == "-") {
    file_ = FileDescriptor(dup(STDOUT_FILENO));
  } else if (fs::exists(status) && !fs::is_regular_file(status)) {
    file_ = FileDescriptor(open(path.c_str(), O_WRONLY | O_CLOEXEC));
  } else {
    if (fs::exists(status)) path_ = fs::canonical(path);  // replace a link's target, not the link
    draft_ = path_.parent_path() / formatted(".nttforge-{:08x}.part", std::random_device{}());
    const auto mode = fs::exists(status) ? mode_t(status.permissions()) : mode_t{0666};
    file_ = FileDescriptor(open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode));
  }
  if (file_.get() < 0) fail_with_errno("cannot write " + path.string());
}

OutputFile::~OutputFile() {
  if (!draft_.empty()) unlink(draft_.c_str());
}

void OutputFile::commit() {
  if (draft_.empty()) return;
  if (rename(draft_.c_str(), path_.c_str()) != 0) fail_with_errno("cannot write " + path_.string());
  draft_.clear();
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

TemporaryFolder::TemporaryFolder() {
  std::string pattern = environment("TMPDIR").value_or("/tmp") + "/nttforge-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail_with_errno("cannot create the folder " + pattern);
  path_ = pattern;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace nttforge
