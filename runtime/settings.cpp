#include "runtime/settings.hpp"

#include "runtime/system/files.hpp"

namespace nttforge {
namespace {

std::filesystem::path folder(const std::string& given, const char* own_variable, const char* xdg_variable, const char* under_home) {
  if (!given.empty()) return given;
  if (const auto own = environment(own_variable)) return *own;
  if (const auto xdg = environment(xdg_variable)) return std::filesystem::path(*xdg) / "nttforge";
  if (const auto home = environment("HOME")) return std::filesystem::path(*home) / under_home / "nttforge";
  return {};
}

}  // namespace

Settings Settings::of(const ContextOptions& options) {
  return {folder(options.database, "NTTFORGE_DB", "XDG_DATA_HOME", ".local/share"),
          folder(options.cache, "NTTFORGE_CACHE", "XDG_CACHE_HOME", ".cache"),
          options.warn ? options.warn : [](const std::string&) {}};
}

}  // namespace nttforge
