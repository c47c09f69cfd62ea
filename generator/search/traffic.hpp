// The memory's half of the cost model.
#pragma once

#include "generator/search/work.hpp"

namespace nttforge {

/// The time that a byte takes to or from memory in runs of this length, against one in long runs.
double memory_cost(const Target& target, double run_bytes);

/// What one pass moves. The last two are in bytes' worth of time, so short runs count for more.
struct Traffic {
  double read = 0;     ///< Of data, by the first leg; what several blocks read counts once.
  double written = 0;  ///< By the last leg.
  double memory = 0;
  double cache = 0;

  static Traffic of(const Transform& transform, const Target& target, const Pass& pass,
                    const Work& work);
};

}  // namespace nttforge
