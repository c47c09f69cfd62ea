#include "tools/bench/files.hpp"

#include <nlohmann/json.hpp>

#include "generator/search/floor.hpp"
#include "tools/common/csv.hpp"

namespace nttforge {
namespace {

using nlohmann::ordered_json;

ordered_json specialization(std::size_t index, const BenchResult& result) {
  const Transform& transform = result.workload.transform;
  const Timing& timing = result.timing;
  ordered_json row{{"index", index},
                   {"name", result.workload.name},
                   {"bytes_per_second", result.per_second(logical_bytes(transform))},
                   {"items_per_second", result.per_second(double(result.items()))},
                   {"bytes_per_item", logical_bytes(transform) / double(result.items())},
                   {"items", result.items()},
                   {"noise_timeout", timing.noise_timeout},
                   {"noise_percent", 100 * timing.noise},
                   {"meta",
                    {{"problem", transform.describe()},
                     {"schedule", result.schedule},
                     {"source", result.source}}},
                   {"elapsed_secs", {{"host", result.host_seconds}, {"gpu", timing.gpu_ms / 1e3}}},
                   {"calls",
                    {{"kernel_calls_per_batch", timing.calls_per_batch},
                     {"ms_per_batch", timing.gpu_ms / timing.batches},
                     {"batches", timing.batches},
                     {"kernel_calls", u64{timing.batches} * timing.calls_per_batch}}},
                   {"median_ms", result.median()},
                   {"p95_ms", result.p95()},
                   {"floor_ms", result.floor_ms},
                   {"pass_ms", result.pass_ms},
                   {"transforms_per_second", result.per_second(double(transform.count()))},
                   {"butterflies_per_second", result.per_second(butterflies_of(transform))},
                   {"physical_bytes_per_second", result.per_second(result.physical_bytes)}};
  if (result.start_celsius && result.end_celsius) {
    row["gpu_temp_celsius"] = {{"start", *result.start_celsius},
                               {"end", *result.end_celsius},
                               {"timeout", result.temperature_timeout}};
  }
  return row;
}

ordered_json settings_of(const BenchOptions& options) {
  ordered_json settings{{"mode", options.mode()},
                        {"hot", options.hot},
                        {"seed", options.seed},
                        {"filter", options.filter}};
  for (const MethodSetting& setting : method_settings) {
    std::string name = setting.name;
    std::ranges::replace(name, '-', '_');
    settings[name] = options.method.*setting.member;
  }
  return settings;
}

std::string json_text(Engine& engine, const BenchOptions& options,
                      const std::vector<BenchResult>& results) {
  ordered_json specializations = ordered_json::array();
  double host_seconds = 0;
  double gpu_seconds = 0;
  unsigned noise_timeouts = 0;
  for (const BenchResult& result : results) {
    specializations.push_back(specialization(specializations.size(), result));
    host_seconds += result.host_seconds;
    gpu_seconds += result.timing.gpu_ms / 1e3;
    noise_timeouts += result.timing.noise_timeout ? 1 : 0;
  }
  const DeviceInfo& device = engine.device()->info();
  const ordered_json general{
      {"algorithm", "nttforge"},
      {"specialization_count", results.size()},
      {"gpu", {{"name", device.name}, {"arch", device.arch}, {"pci_bus_id", device.pci_bus}}},
      {"backend", {{"name", name_of(device.backend)}, {"driver_version", device.driver}}},
      {"templates", engine.settings().templates_name()},
      {"date", date_now()}};
  const ordered_json file{
      {"context",
       {{"results_version", "4.0.0"}, {"general", general}, {"settings", settings_of(options)}}},
      {"specializations", specializations},
      {"summary",
       {{"noise_timeouts", noise_timeouts},
        {"elapsed_secs", {{"host", host_seconds}, {"gpu", gpu_seconds}}}}}};
  return file.dump(2, ' ', false, ordered_json::error_handler_t::replace) + '\n';
}

std::string csv_text(const std::vector<BenchResult>& results) {
  std::string text =
      "index,name,bytes_per_second,gib_per_second,items_per_second,noise_timeout,noise_percent\n";
  for (std::size_t index = 0; const BenchResult& result : results) {
    const double bytes = result.per_second(logical_bytes(result.workload.transform));
    text += formatted("{},{},{},{},{},{:d},{}\n", index++, csv_cell(result.workload.name), bytes,
                      bytes / double(pow2(30)), result.per_second(double(result.items())),
                      result.timing.noise_timeout, 100 * result.timing.noise);
  }
  return text;
}

}  // namespace

BenchFiles::BenchFiles(const std::string& json_path, const std::string& csv_path)
    : use_standard_output_(json_path == "-" || csv_path == "-") {
  if (!json_path.empty() && json_path == csv_path)
    fail("--json-out and --csv-out are both {}, so one would be lost", quote(json_path));
  if (!json_path.empty()) json_.emplace(json_path);
  if (!csv_path.empty()) csv_.emplace(csv_path);
}

void BenchFiles::write(Engine& engine, const BenchOptions& options,
                       const std::vector<BenchResult>& results) {
  if (json_) {
    json_->write(json_text(engine, options, results));
    json_->commit();
  }
  if (csv_) {
    csv_->write(csv_text(results));
    csv_->commit();
  }
}

}  // namespace nttforge
