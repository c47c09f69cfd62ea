#pragma once

#include <filesystem>
#include <nttforge/nttforge.hpp>

namespace nttforge {

/// ContextOptions, with the environment applied. A folder is empty if nothing names one.
struct Settings {
  std::filesystem::path database;
  std::filesystem::path cache;
  bool shipped_plans;
  std::function<void(const std::string&)> warn;

  /// The user's database for `arch`, if that file exists.
  std::optional<std::filesystem::path> database_file(std::string_view arch) const;

  static Settings of(const ContextOptions& options);
};

}  // namespace nttforge
