// Benchmark results in the JSON and CSV formats of ROCm's primbench.
#pragma once

#include "runtime/system/files.hpp"
#include "tools/check/timer.hpp"
#include "tools/cli/suite.hpp"

namespace nttforge {

struct BenchResult {
  Workload workload;
  std::string schedule;
  std::string source;
  Samples samples;
  unsigned calls;
  double seconds;

  u64 items() const { return workload.transform.count() << workload.transform.shape.log_out(); }

  /// Each input read once and each output written once.
  u64 logical_bytes() const;

  double items_per_second() const { return double(items()) / samples.median() * 1e3; }
  double bytes_per_second() const { return double(logical_bytes()) / samples.median() * 1e3; }
};

/// Opened before the benchmark, so that a bad path costs no time. An empty path asks for no file.
class BenchFiles {
 public:
  BenchFiles(const std::string& json_path, const std::string& csv_path);

  bool use_standard_output() const { return use_standard_output_; }
  void write(const DeviceInfo& device, const std::string& mode,
             const std::vector<BenchResult>& results);

 private:
  std::optional<OutputFile> json_;
  std::optional<OutputFile> csv_;
  bool use_standard_output_;
};

}  // namespace nttforge
