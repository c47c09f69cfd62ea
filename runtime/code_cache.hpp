#pragma once

#include <atomic>
#include <mutex>

#include "runtime/compilers/compiler.hpp"
#include "runtime/settings.hpp"

namespace nttforge {

/// Compiled code on disk, keyed by source, options and compiler. Entries are published by rename
/// and carry a checksum, so there are no locks, and any of them may be deleted at any time.
class CodeCache {
 public:
  CodeCache(Target target, Settings settings)
      : target_(std::move(target)), settings_(std::move(settings)) {}

  /// Loaded on first use.
  const Compiler& compiler();

  /// Compiles on a miss.
  std::string code(const Kernel& kernel);

  std::optional<std::string> find(const Kernel& kernel);

  /// Only warns if it cannot.
  void store(const Kernel& kernel, const std::string& code);

  /// Whether the code with this digest has given right results on this model of device.
  bool has_run(const std::string& code_digest, const std::string& model) const;
  void mark_run(const std::string& code_digest, const std::string& model);

  unsigned compilations() const { return compilations_; }

  /// What `make` gave for `key`, in this process or an earlier one of this very build.
  std::string text(const std::string& key, const std::function<std::string()>& make);

 private:
  std::optional<std::string> read(const std::filesystem::path& path) const;
  std::filesystem::path entry(const Kernel& kernel);
  std::filesystem::path mark(const std::string& code_digest, const std::string& model) const;
  void save(const std::filesystem::path& path, std::string_view bytes, bool warns = true);

  Target target_;
  Settings settings_;
  std::mutex mutex_;
  std::unique_ptr<Compiler> compiler_;
  std::atomic<unsigned> compilations_ = 0;
  std::atomic<bool> warned_ = false;
};

}  // namespace nttforge
