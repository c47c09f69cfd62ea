#include "runtime/code_cache.hpp"

#include "runtime/digest.hpp"
#include "runtime/system/files.hpp"

namespace nttforge {

const Compiler& CodeCache::compiler() {
  const std::lock_guard lock(mutex_);
  if (!compiler_) compiler_ = Compiler::of(target_);
  return *compiler_;
}

std::filesystem::path CodeCache::entry(const Kernel& kernel) {
  const std::string key = formatted("{}\n{}\n{}", compiler().version(), fmt::join(compiler().options(kernel), " "), kernel.source);
  return settings_.cache / target_.arch / digest(key);
}

std::optional<std::string> CodeCache::find(const Kernel& kernel) {
  if (settings_.cache.empty()) return std::nullopt;
  const std::filesystem::path path = entry(kernel);
  std::string contents;
  try {
    contents = read_file(path);
  } catch (const Error&) {
    return std::nullopt;
  }
  const std::size_t checksum_size = std::min(digest({}).size(), contents.size());
  std::string code = contents.substr(checksum_size);
  if (contents.starts_with(digest(code))) return code;
  settings_.warn(formatted("the cached code {} is damaged, and is compiled again", path.string()));
  return std::nullopt;
}

void CodeCache::store(const Kernel& kernel, const std::string& code) {
  if (settings_.cache.empty()) return;
  try {
    const std::filesystem::path path = entry(kernel);
    std::filesystem::create_directories(path.parent_path());
    write_file(path, digest(code) + code);
  } catch (const std::runtime_error& error) {
    if (!warned_.exchange(true)) settings_.warn(formatted("compiled code is not cached: {}", error.what()));
  }
}

std::string CodeCache::code(const Kernel& kernel) {
  if (auto cached = find(kernel)) return std::move(*cached);
  std::string code = compiler().compile(kernel);
  ++compilations_;
  store(kernel, code);
  return code;
}

}  // namespace nttforge
