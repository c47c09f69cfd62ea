#pragma once

#include <filesystem>
#include <nttforge/nttforge.hpp>

#include "generator/code/templates.hpp"

namespace nttforge {

/// ContextOptions, with the environment applied. A folder is empty if nothing names one.
struct Settings {
  std::filesystem::path database;
  std::filesystem::path cache;
  bool shipped_plans;
  std::function<void(const std::string&)> warn;
  std::shared_ptr<const Templates> custom_templates{};

  /// The user's database for `arch`, if that file exists.
  std::optional<std::filesystem::path> database_file(std::string_view arch) const;

  /// The same whether or not it exists. Throws Error if no folder is known.
  std::filesystem::path database_to_write(std::string_view arch) const;

  /// Names the templates that plans are made from: a digest, marked if they are not the stock ones.
  std::string templates_name() const;

  static Settings of(const ContextOptions& options);
};

}  // namespace nttforge
