// The C descriptors, as their C++ counterparts. All throw InvalidInput.
#pragma once

#include <nttforge/nttforge.h>

#include <nttforge/nttforge.hpp>

namespace nttforge {

/// Null gives the defaults.
ContextOptions options_from(const nttforge_context_options* given);

/// The call refers to `items`, which it fills.
Call call_from(const nttforge_call* given, std::vector<Item>& items);

/// With the schedule that it forces, if any.
std::pair<Problem, std::string> problem_from(const nttforge_problem& given);

/// Writes as much of `info` as the caller's release of the descriptor has room for.
void write_info(nttforge_plan_info info, nttforge_plan_info& to);

}  // namespace nttforge
