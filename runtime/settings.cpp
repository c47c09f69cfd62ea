#include "runtime/settings.hpp"

#include "runtime/system/files.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

std::filesystem::path folder(const std::string& given, const char* own_variable,
                             const char* xdg_variable, const char* under_home) {
  if (!given.empty()) return given;
  if (const auto own = environment(own_variable)) return *own;
  if (const auto xdg = environment(xdg_variable)) return std::filesystem::path(*xdg) / "nttforge";
  if (const auto home = environment("HOME"))
    return std::filesystem::path(*home) / under_home / "nttforge";
  return {};
}

}  // namespace

std::optional<std::filesystem::path> Settings::database_file(std::string_view arch) const {
  const std::filesystem::path file = TuningDb::file_in(database, arch);
  std::error_code ignored;
  return !database.empty() && std::filesystem::exists(file, ignored) ? std::optional(file)
                                                                     : std::nullopt;
}

Settings Settings::of(const ContextOptions& options) {
  return {folder(options.database, "NTTFORGE_DB", "XDG_DATA_HOME", ".local/share"),
          folder(options.cache, "NTTFORGE_CACHE", "XDG_CACHE_HOME", ".cache"),
          options.shipped_plans, options.warn ? options.warn : [](const std::string&) {}};
}

}  // namespace nttforge
