#include "runtime/settings.hpp"

#include "runtime/digest.hpp"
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

std::shared_ptr<const Templates> read_templates(const std::filesystem::path& folder) {
  if (!std::filesystem::is_directory(folder))
    fail("{} is not a folder of templates", quote(folder.string()));
  Templates::Files files;
  for (const std::filesystem::path& file : std::filesystem::recursive_directory_iterator(folder)) {
    if (file.extension() != ".j2" || !std::filesystem::is_regular_file(file)) continue;
    std::string& text = files[file.lexically_relative(folder)] = read_text(file);
    std::erase(text, '\r');
  }
  if (std::ranges::none_of(
          files, [](const auto& file) { return embedded_templates().contains(file.first); }))
    fail("{} replaces no template; `nttforge emit --what templates` writes them all",
         quote(folder.string()));
  return std::make_shared<const Templates>(std::move(files));
}

}  // namespace

std::string Settings::templates_name() const {
  std::string all;
  for (const auto& [file, text] :
       (custom_templates ? *custom_templates : Templates::stock()).files()) {
    if (!file.starts_with("check/")) all += text;  // those are no part of a plan
  }
  return formatted("{}{:.8}", custom_templates ? "custom-" : "", digest(all));
}

std::optional<std::filesystem::path> Settings::database_file(std::string_view arch) const {
  const std::filesystem::path file = TuningDb::file_in(database, arch);
  std::error_code ignored;
  return !database.empty() && std::filesystem::exists(file, ignored) ? std::optional(file)
                                                                     : std::nullopt;
}

std::filesystem::path Settings::database_to_write(std::string_view arch) const {
  if (database.empty())
    fail<Error>("there is nowhere to save plans: pass --db, or set NTTFORGE_DB or HOME");
  return TuningDb::file_in(database, arch);
}

Settings Settings::of(const ContextOptions& options) {
  Settings settings{folder(options.database, "NTTFORGE_DB", "XDG_DATA_HOME", ".local/share"),
                    folder(options.cache, "NTTFORGE_CACHE", "XDG_CACHE_HOME", ".cache"),
                    options.shipped_plans, options.warn ? options.warn : [](const std::string&) {}};
  if (options.templates.empty()) return settings;
  settings.custom_templates = read_templates(options.templates);
  if (!settings.database.empty()) settings.database /= settings.templates_name();
  return settings;
}

}  // namespace nttforge
