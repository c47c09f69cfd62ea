// Predicts a pass's time without running it. docs/tuning.md gives the model and its accuracy.
#pragma once

#include "generator/lowering/pass.hpp"

namespace nttforge {

/// What one thread issues.
struct InstructionMix {
  double adds = 0;        ///< Integer instructions other than multiplies.
  double multiplies = 0;  ///< In units of 32 x 32 -> 64 bits.
};

/// What a compiler made of a kernel.
struct Resources {
  unsigned registers = 0;
  unsigned scratch_bytes = 0;
  std::optional<InstructionMix> instructions{};
};

struct Estimate {
  double milliseconds = 0;
  double memory_ms = 0;      ///< If memory were the only limit.
  double arithmetic_ms = 0;  ///< If the integer units were.
  u64 bytes = 0;             ///< Of data, read plus written.
  unsigned resident_blocks = 0;
  unsigned bank_conflicts = 1;  ///< The worst exchange's cycles per access.
};

/// Guesses the resources, unless `compiled` gives them.
Estimate estimate(const Transform& transform, const Target& target, const Pass& pass,
                  const std::optional<Resources>& compiled = std::nullopt);

/// The registers that a thread needs to hold `elements` values and work on them without spilling.
unsigned registers_needed(const WordClass& words, unsigned elements, bool joins);

}  // namespace nttforge
