#pragma once

#include "generator/arithmetic/arithmetic.hpp"
#include "generator/lowering/pass.hpp"

namespace nttforge {

/// Writes the steps of one phase through `arithmetic`. Returns the statements that need no data:
/// table addresses and, if the schedule preloads, the twiddles' loads.
std::vector<std::string> write_stage(const PassSchedule& schedule, const Leg& leg,
                                     std::size_t phase, Arithmetic& arithmetic);

}  // namespace nttforge
