// What every command starts from.
#pragma once

#include <nttforge/nttforge.hpp>

#include "tools/common/console.hpp"
#include "tools/common/suite.hpp"

namespace nttforge {

/// What the shared flags ask for.
struct Request {
  ContextOptions context;
  FlagValues flags;
  std::string suite;
  std::string schedule;
  std::string call = "packed";  ///< A CallStyle.

  /// From the flags or the suite, else from the suite `fallback`.
  std::vector<Workload> workloads(const std::string& fallback = {}) const;

  /// For commands that take a single problem.
  Transform transform() const;
};

/// Throws Error if the engine has fallen back on the CPU, which the request did not ask for.
void require_gpu(const Request& request, const Engine& engine);

/// Calls `action` on each workload. In a suite, one that does not fit the device is skipped.
void for_each_that_fits(const std::vector<Workload>& workloads,
                        const std::function<void(const Workload&)>& action);

}  // namespace nttforge
