#include "runtime/system/files.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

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

TemporaryFolder::TemporaryFolder() {
  const Unbroken step;
  std::string pattern = environment("TMPDIR").value_or("/tmp") + "/nttforge-XXXXXX";
  if (mkdtemp(pattern.data()) == nullptr) fail_with_errno("cannot create the folder " + pattern);
  path_ = pattern;
  removal_.emplace([this] {
    // A process that has just been killed may still add a file.
    std::error_code failure;
    for (int attempt = 0; attempt == 0 || (failure && attempt < 10); ++attempt)
      fs::remove_all(path_, failure);
  });
}

}  // namespace nttforge
