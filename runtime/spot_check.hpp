// Checks a plan of any size in milliseconds: a sparse input has dense outputs that are cheap to
// predict.
#pragma once

#include "generator/reference/reference.hpp"
#include "runtime/loaded_plan.hpp"

namespace nttforge {

inline constexpr unsigned spot_check_outputs = 64;

/// Random values at all the places that differ in a few neighbouring index bits, for every run of
/// bits: then each stage has a transform whose inputs are all non-zero.
SparseInput covering_input(const Transform& transform);

/// Runs one transform of `limb` in buffers of its own, and gives the outputs at `positions`.
std::vector<Integer> run_sparse(const Engine& engine, const LoadedPlan& plan, unsigned limb,
                                const SparseInput& input, const std::vector<u64>& positions);

/// Does so for the last limb, and describes the first wrong output.
std::optional<std::string> spot_check(const Engine& engine, const LoadedPlan& plan,
                                      const SparseInput& input);

}  // namespace nttforge
