#include "tools/common/request.hpp"

#include "runtime/engine.hpp"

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

void require_gpu(const Request& request, const Engine& engine) {
  if (request.context.arch.empty() && engine.target().backend == Backend::host)
    fail<Error>("this machine has no GPU that can be used; `nttforge devices` says why");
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

}  // namespace nttforge
