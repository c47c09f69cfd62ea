// Predicts a pass's time without running it. docs/tuning.md gives the model and its accuracy.
#pragma once

#include "generator/search/queueing.hpp"
#include "generator/search/work.hpp"

namespace nttforge {

/// What a compiler made of a kernel.
struct Resources {
  unsigned registers = 0;
  unsigned scratch_bytes = 0;
  std::optional<InstructionMix> instructions{};
  double stall_cycles = 0;  ///< In which no wave can issue, since a delay was not declared.
};

struct Estimate {
  double milliseconds = 0;
  std::array<double, spellings(Resource{}).size()> busy_ms{};  ///< If each were the only limit.
  u64 bytes = 0;                                               ///< Of data, read plus written.
  unsigned resident_blocks = 0;
};

/// Guesses the resources, unless `compiled` gives them.
Estimate estimate(const Transform& transform, const Target& target, const Pass& pass,
                  const std::optional<Resources>& compiled = std::nullopt);

}  // namespace nttforge
