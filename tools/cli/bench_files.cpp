#include "tools/cli/bench_files.hpp"

#include <nlohmann/json.hpp>

#include "tools/cli/text_input.hpp"

namespace nttforge {
namespace {

using nlohmann::ordered_json;

ordered_json specialization(std::size_t index, const BenchResult& result) {
  return {{"index", index},
          {"name", result.workload.name},
          {"bytes_per_second", result.bytes_per_second()},
          {"items_per_second", result.items_per_second()},
          {"bytes_per_item", double(result.logical_bytes()) / double(result.items())},
          {"items", result.items()},
          {"noise_timeout", false},
          {"noise_percent", 100 * result.samples.noise()},
          {"median_ms", result.samples.median()},
          {"p95_ms", result.samples.percentile(95)},
          {"meta",
           {{"problem", result.workload.transform.describe()},
            {"schedule", result.schedule},
            {"source", result.source}}},
          {"elapsed_secs", result.seconds},
          {"calls", result.calls}};
}

std::string json_text(const DeviceInfo& device, const std::string& mode,
                      const std::vector<BenchResult>& results) {
  ordered_json specializations = ordered_json::array();
  double seconds = 0;
  for (const BenchResult& result : results) {
    specializations.push_back(specialization(specializations.size(), result));
    seconds += result.seconds;
  }
  const ordered_json general{{"algorithm", "nttforge"},
                             {"gpu", {{"name", device.name}, {"arch", device.arch}}},
                             {"backend", name_of(device.backend)},
                             {"date", date_now()}};
  const ordered_json file{
      {"context",
       {{"results_version", "4.0.0"}, {"general", general}, {"settings", {{"mode", mode}}}}},
      {"specializations", specializations},
      {"summary", {{"elapsed_secs", seconds}}}};
  return file.dump(2, ' ', false, ordered_json::error_handler_t::replace) + '\n';
}

std::string csv_text(const std::vector<BenchResult>& results) {
  std::string text =
      "index,name,bytes_per_second,gib_per_second,items_per_second,noise_timeout,noise_percent\n";
  for (std::size_t index = 0; const BenchResult& result : results) {
    text += formatted("{},{},{},{},{},0,{}\n", index++, csv_cell(result.workload.name),
                      result.bytes_per_second(), result.bytes_per_second() / double(pow2(30)),
                      result.items_per_second(), 100 * result.samples.noise());
  }
  return text;
}

}  // namespace

u64 BenchResult::logical_bytes() const {
  const Shape& shape = workload.transform.shape;
  const u64 inputs = (items() >> shape.log_blowup) * (shape.op == Op::multiply ? 2 : 1);
  return (inputs + items()) * shape.words.bytes;
}

BenchFiles::BenchFiles(const std::string& json_path, const std::string& csv_path)
    : use_standard_output_(json_path == "-" || csv_path == "-") {
  if (!json_path.empty()) json_.emplace(json_path);
  if (!csv_path.empty()) csv_.emplace(csv_path);
}

void BenchFiles::write(const DeviceInfo& device, const std::string& mode,
                       const std::vector<BenchResult>& results) {
  if (json_) {
    json_->write(json_text(device, mode, results));
    json_->commit();
  }
  if (csv_) {
    csv_->write(csv_text(results));
    csv_->commit();
  }
}

}  // namespace nttforge
