#pragma once

#include "runtime/loaded_plan.hpp"

namespace nttforge {

/// Enqueues `steps` of the call's route, for each of its slices. The caller keeps the plan and the
/// scratch memory alive until the work is done.
void launch(const LoadedPlan& plan, const CheckedCall& checked, std::span<const Launch> steps,
            Stream stream, Scratch scratch);

}  // namespace nttforge
