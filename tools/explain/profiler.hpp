#pragma once

#include "generator/schedule.hpp"
#include "generator/target.hpp"
#include "tools/common/request.hpp"

namespace nttforge {

/// Shell commands that run one call under the vendor's profiler; none for the host.
std::vector<std::string> profiler_commands(const Request& request, const Target& target,
                                           const Schedule& schedule);

}  // namespace nttforge
