#include "tools/cli/commands.hpp"

#include <unistd.h>

#include "runtime/system/files.hpp"

namespace nttforge {

std::vector<Workload> Request::workloads(const std::string& fallback) const {
  if (!suite.empty() && !flags.empty()) fail("give a problem or --suite, not both");
  if (!suite.empty()) return load_suite(suite);
  return flags.empty() && !fallback.empty() ? load_suite(fallback) : workloads_from(flags);
}

Transform Request::transform() const {
  const std::vector<Workload> all = workloads_from(flags);
  if (all.size() != 1) fail("this command takes one size, not a range");
  return all[0].transform;
}

void for_each_that_fits(const std::vector<Workload>& workloads,
                        const std::function<void(const Workload&)>& action) {
  std::size_t skipped = 0;
  for (const Workload& workload : workloads) {
    try {
      action(workload);
    } catch (const OutOfMemory& error) {
      if (++skipped == workloads.size()) throw;
      report("{} is skipped: {}", workload.name, error.what());
    }
  }
}

void print_text(std::string_view line) {
  write_all(STDOUT_FILENO, formatted("{}\n", line), "standard output");
}

void report_text(std::string_view line) { std::fputs(formatted("{}\n", line).c_str(), stderr); }

}  // namespace nttforge
