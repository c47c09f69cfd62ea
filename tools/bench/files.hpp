// Benchmark results in the JSON and CSV formats of ROCm's primbench.
#pragma once

#include "runtime/system/output_file.hpp"
#include "tools/bench/bench.hpp"

namespace nttforge {

/// Opened before the benchmark, so that a bad path costs no time. An empty path asks for no file.
class BenchFiles {
 public:
  BenchFiles(const std::string& json_path, const std::string& csv_path);

  bool use_standard_output() const { return use_standard_output_; }
  void write(Engine& engine, const BenchOptions& options, const std::vector<BenchResult>& results);

 private:
  std::optional<OutputFile> json_;
  std::optional<OutputFile> csv_;
  bool use_standard_output_;
};

}  // namespace nttforge
