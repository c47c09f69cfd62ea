// What a profiler should count in one launch of a pass, predicted from its lowering.
#pragma once

#include "generator/lowering/pass.hpp"

namespace nttforge {

/// One wave's exchanges. A wavefront is one cycle of the banks.
struct LdsUse {
  unsigned exchanges = 0;
  unsigned instructions = 0;
  unsigned wavefronts = 0;
  unsigned conflicts = 0;  ///< The wavefronts beyond the ideal.
  unsigned worst_degree = 1;

  static LdsUse of(const WordClass& words, const Target& target, const Pass& pass);
};

/// Means over the launches of one call.
struct LaunchTotals {
  u64 launches = 1;      ///< One for each operand, and more if a chain runs out of counters.
  u64 waves = 0;         ///< Without the idle halves of the blocks at a chain's two ends.
  u64 dram_bytes = 0;    ///< From a cold cache, until all output has left it.
  double text_runs = 0;  ///< How often a wave runs through the kernel's text, over all waves.

  static LaunchTotals of(const Transform& transform, const Target& target, const Pass& pass);
};

}  // namespace nttforge
