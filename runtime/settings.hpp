#pragma once

#include <filesystem>
#include <nttforge/nttforge.hpp>

namespace nttforge {

/// ContextOptions, with the environment applied. A folder is empty if nothing names one.
struct Settings {
  std::filesystem::path database;
  std::filesystem::path cache;
  std::function<void(const std::string&)> warn;

  static Settings of(const ContextOptions& options);
};

}  // namespace nttforge
