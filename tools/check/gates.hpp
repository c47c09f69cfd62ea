// The checks of `nttforge verify`. Each returns what it saw, or throws Error with what was wrong.
#pragma once

#include "tools/check/workbench.hpp"

namespace nttforge {

std::string check_first_use(const LoadedPlan& plan);
std::string check_arithmetic(Engine& engine, const LoadedPlan& plan);

/// Whether the root can be read from a few outputs. One walk does not then undo another, and the
/// input can hold X.
bool shows_root(const Shape& shape);
std::string check_roots(const Engine& engine, const LoadedPlan& plan);

std::string check_layouts(const std::vector<Pass>& passes);
std::string check_deltas(const Engine& engine, const LoadedPlan& plan);
std::string check_samples(Workbench& bench, const Plan& plan, unsigned count);
std::string check_latest_output(Workbench& bench, unsigned count);
std::string check_everything(Workbench& bench, const Plan& plan);

}  // namespace nttforge
