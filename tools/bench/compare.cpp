#include <nlohmann/json.hpp>

#include "runtime/system/files.hpp"
#include "tools/bench/bench.hpp"

namespace nttforge {
namespace {

constexpr double run_to_run_percent = 1;  // two runs differ by more than the batches of one do

struct SavedRun {
  struct Row {
    double bytes_per_second;
    double noise_percent;
  };

  std::map<std::string, std::string> conditions;
  std::map<std::string, Row> rows;
};

SavedRun read_run(const std::string& path) {
  using nlohmann::json;
  SavedRun run;
  try {
    const json file = json::parse(read_text(path));
    for (const auto& [name, pointer] : {std::pair{"mode", "/context/settings/mode"},
                                        {"card", "/context/general/gpu/name"},
                                        {"templates", "/context/general/templates"}}) {
      run.conditions[name] = file.value(json::json_pointer(pointer), "");
    }
    for (const json& row : file.at("specializations")) {
      const std::string name = row.at("name");
      const SavedRun::Row figures{row.at("bytes_per_second"), row.at("noise_percent")};
      if (figures.bytes_per_second <= 0) fail("{} gives {} no speed", path, quote(name));
      if (!run.rows.emplace(name, figures).second)
        fail("{} has two rows named {}", path, quote(name));
    }
  } catch (const json::exception& error) {
    const std::string_view message = error.what();
    fail("{} is not a file from --json-out: {}", path,
         quote(message.substr(message.find(']') + 2)));
  }
  return run;
}

}  // namespace

int compare_benchmarks(const std::string& old_file, const std::string& new_file) {
  const SavedRun before = read_run(old_file);
  const SavedRun after = read_run(new_file);
  for (const auto& [name, was] : before.conditions) {
    const std::string& now = after.conditions.at(name);
    if (was == now) continue;
    if (name == "mode") fail("times in the modes {} and {} do not compare", quote(was), quote(now));
    report("The runs differ in their {}: {}, then {}", name, quote(was), quote(now));
  }

  unsigned paired = 0;
  unsigned regressions = 0;
  for (const auto& [name, was] : before.rows) {
    if (!after.rows.contains(name)) {
      report("{} is only in {}", quote(name), old_file);
      continue;
    }
    const SavedRun::Row& now = after.rows.at(name);
    const double slowdown = 100 * (was.bytes_per_second / now.bytes_per_second - 1);
    const double noise = was.noise_percent + now.noise_percent + run_to_run_percent;
    const char* const verdict = slowdown > noise ? "SLOWER" : slowdown < -noise ? "faster" : "same";
    print_line("{:<6} {:+6.1f}% time, noise {:.1f}%  {}", verdict, slowdown, noise, quote(name));
    ++paired;
    regressions += slowdown > noise ? 1 : 0;
  }
  for (const auto& [name, now] : after.rows) {
    if (!before.rows.contains(name)) report("{} is only in {}", quote(name), new_file);
  }
  if (paired == 0) fail("the two files have no name in common");
  print_line("{} of {} slower beyond noise", regressions, paired);
  return regressions > 0 ? 1 : 0;
}

}  // namespace nttforge
