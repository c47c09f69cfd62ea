// What a profiler should count in one launch of a pass, predicted from its lowering.
#pragma once

#include "generator/lowering/pass.hpp"

namespace nttforge {

/// Means over the launches of one call.
struct LaunchTotals {
  u64 launches = 1;  ///< One for each operand, and more if two legs run out of counters.
  u64 waves = 0;     ///< Without the idle halves of the blocks at the two ends of two legs' launch.
  u64 dram_bytes = 0;  ///< From a cold cache, until all output has left it.
  u64 lds_wavefronts = 0;
  u64 lds_conflicts = 0;
  double text_runs = 0;  ///< How often a wave runs through the kernel's text, over all waves.

  static LaunchTotals of(const Transform& transform, const Target& target, const Pass& pass);
};

}  // namespace nttforge
