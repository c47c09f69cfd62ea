// The subcommands. Each returns its exit status, or throws.
#pragma once

#include <nttforge/nttforge.hpp>

#include "tools/cli/suite.hpp"

namespace nttforge {

/// What the shared flags ask for.
struct Request {
  ContextOptions context;
  FlagValues flags;
  std::string suite;
  std::string schedule;

  /// From the flags or the suite, else from the suite `fallback`.
  std::vector<Workload> workloads(const std::string& fallback = {}) const;

  /// For commands that take a single problem.
  Transform transform() const;
};

void print_text(std::string_view line);
void report_text(std::string_view line);

/// A line of results, on standard output.
template <class... Args>
void print_line(fmt::format_string<Args...> pattern, Args&&... args) {
  print_text(formatted(pattern, std::forward<Args>(args)...));
}

/// A line of progress or a message, on standard error.
template <class... Args>
void report(fmt::format_string<Args...> pattern, Args&&... args) {
  report_text(formatted(pattern, std::forward<Args>(args)...));
}

/// Calls `action` on each workload. In a suite, one that does not fit the device is skipped.
void for_each_that_fits(const std::vector<Workload>& workloads,
                        const std::function<void(const Workload&)>& action);

struct TuneOptions {
  std::string budget;
  std::string timeout = "60s";
  std::string shard = "0/1";
  std::vector<std::string> only;
  bool exhaustive = false;
  bool verbose = false;
  unsigned jobs = 0;
  bool require_device = false;
};
int tune_command(const Request& request, const TuneOptions& options);

struct RunOptions {
  std::vector<std::string> inputs;
  std::string output;
  std::string format = "text";
};
int run_command(const Request& request, const RunOptions& options);

int verify_command(const Request& request);

struct EmitOptions {
  std::string what = "source";
  std::string folder;
};
int emit_command(const Request& request, const EmitOptions& options);

int devices_command();

}  // namespace nttforge
