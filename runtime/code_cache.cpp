#include "runtime/code_cache.hpp"

#include <semaphore>

#include "generator/parallel.hpp"
#include "runtime/digest.hpp"
#include "runtime/system/output_file.hpp"
#include "runtime/system/shared_library.hpp"

namespace nttforge {

const Compiler& CodeCache::compiler() {
  const std::lock_guard lock(mutex_);
  if (!compiler_) compiler_ = Compiler::of(target_);
  return *compiler_;
}

std::filesystem::path CodeCache::entry(const Kernel& kernel) {
  const std::string key = formatted("{}\n{}\n{}", compiler().version(),
                                    fmt::join(compiler().options(kernel), " "), kernel.source);
  return settings_.cache / target_.arch / digest(key);
}

std::optional<std::string> CodeCache::find(const Kernel& kernel) {
  if (settings_.cache.empty()) return std::nullopt;
  return read(entry(kernel));
}

std::optional<std::string> CodeCache::read(const std::filesystem::path& path) const {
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

std::string CodeCache::text(const std::string& key, const std::function<std::string()>& make) {
  if (settings_.cache.empty()) return make();
  const std::filesystem::path path =
      settings_.cache / target_.arch / (digest(build_identity() + key) + ".txt");
  if (auto cached = read(path)) return std::move(*cached);
  std::string text = make();
  save(path, digest(text) + text, false);  // a machine with a pack may have no disk to write to
  return text;
}

void CodeCache::save(const std::filesystem::path& path, std::string_view bytes, bool warns) {
  try {
    std::filesystem::create_directories(path.parent_path());
    write_file(path, bytes, OutputFile::Kind::cache_entry);
  } catch (const std::runtime_error& error) {
    if (warns && !warned_.exchange(true))
      settings_.warn(formatted("nothing is cached: {}", error.what()));
  }
}

void CodeCache::store(const Kernel& kernel, const std::string& code) {
  if (!settings_.cache.empty()) save(entry(kernel), digest(code) + code);
}

std::filesystem::path CodeCache::mark(const std::string& code_digest,
                                      const std::string& model) const {
  return settings_.cache / target_.arch / (digest(code_digest + model) + ".ran");
}

bool CodeCache::has_run(const std::string& code_digest, const std::string& model) const {
  std::error_code ignored;
  return !settings_.cache.empty() && std::filesystem::exists(mark(code_digest, model), ignored);
}

void CodeCache::mark_run(const std::string& code_digest, const std::string& model) {
  if (!settings_.cache.empty()) save(mark(code_digest, model), "");
}

std::string CodeCache::code(const Kernel& kernel) {
  if (auto cached = find(kernel)) return std::move(*cached);
  // More compilers than cores would only take memory.
  static std::counting_semaphore<> free_cores(usable_cores());
  free_cores.acquire();
  const std::shared_ptr<void> on_return(nullptr, [](void*) { free_cores.release(); });
  stop_if_interrupted();
  std::string code = compiler().compile(kernel);
  ++compilations_;
  store(kernel, code);
  return code;
}

}  // namespace nttforge
