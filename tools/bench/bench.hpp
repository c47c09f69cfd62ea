#pragma once

#include "tools/bench/method.hpp"
#include "tools/common/request.hpp"

namespace nttforge {

struct BenchOptions {
  bool hot = false;
  bool steady = false;
  bool once = false;
  u64 seed = 3;
  std::string filter;
  std::string json_out;
  std::string csv_out;
  std::vector<std::string> compare;  ///< The old file and the new.
  Method method;

  const char* mode() const { return steady ? "steady" : hot ? "hot" : "cold"; }
};

struct BenchResult {
  Workload workload;
  std::string schedule;
  std::string source;
  Timing timing{};
  std::vector<double> pass_ms{};
  double floor_ms = 0;
  double physical_bytes = 0;  ///< What all passes read and write, tables included.
  double host_seconds = 0;
  std::optional<double> start_celsius{};
  std::optional<double> end_celsius{};
  bool temperature_timeout = false;

  double median() const { return timing.samples.median(); }
  double p95() const { return timing.samples.percentile(95); }
  double per_second(double count) const { return count / median() * 1e3; }
  u64 items() const {
    return workload.transform.extent.cosets * workload.transform.count()
           << workload.transform.shape.log_out();
  }
};

int bench_command(const Request& request, const BenchOptions& options);

/// Returns 1 if any row is slower by more than its noise.
int compare_benchmarks(const std::string& old_file, const std::string& new_file);

}  // namespace nttforge
