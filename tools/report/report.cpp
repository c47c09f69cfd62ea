#include "tools/report/report.hpp"

#include <nlohmann/json.hpp>

#include "generator/target.hpp"
#include "runtime/settings.hpp"
#include "runtime/system/output_file.hpp"
#include "tools/db/folder.hpp"
#include "tools/report/studies.hpp"

namespace nttforge {
namespace {

/// The user's records come first, so that their winners stand before the shipped ones.
std::vector<Entry> entries_to_report(const Request& request) {
  const Settings settings = Settings::of(request.context);
  std::vector<Entry> entries;
  if (!settings.database.empty()) {
    Request all = request;
    all.context.arch.clear();
    for (const std::filesystem::path& file : files_in_use(all))
      append(entries, entries_of(file, true));
  }
  if (!settings.shipped_plans) return entries;
  for (const auto& [file, text] : embedded_plans()) append(entries, parse_plan_text(text));
  return entries;
}

/// JSON with no "<", so that no text from a database can end the script element that holds it.
std::string inert_json(const nlohmann::json& data) {
  std::string text;
  for (const char c : data.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace))
    text += c == '<' ? std::string_view("\\u003c") : std::string_view(&c, 1);
  return text;
}

}  // namespace

int report_command(const Request& request, const std::string& output) {
  const std::string& arch = request.context.arch;
  const std::string first_arch = arch.empty() ? "" : Target::named(arch).arch;
  OutputFile file(output);
  nlohmann::json data = studies_of(entries_to_report(request));
  const nlohmann::json& studies = data["studies"];
  const auto is_asked_for = [&](const nlohmann::json& study) {
    return arch.empty() || study["arch"] == first_arch;
  };
  if (std::none_of(studies.begin(), studies.end(), is_asked_for)) {
    fail<Error>("there are no timed plans{} to report: run `nttforge tune`, or pass --db",
                arch.empty() ? "" : " for " + first_arch);
  }
  data["firstArch"] = first_arch;

  // A line "@name" of index.html stands for that file.
  const std::string data_text = inert_json(data);
  std::map<std::string, std::string_view> parts = embedded_page();
  parts["data.json"] = data_text;
  for (const std::string_view line : split(parts.at("index.html"), "\n")) {
    file.write(line.starts_with('@') ? parts.at(std::string(line.substr(1))) : line);
    file.write("\n");
  }
  file.commit();
  return 0;
}

}  // namespace nttforge
