// Reads an AMD kernel's listing for what neither an emulator nor a check of outputs would show.
// Both scans follow the text in order, and take no branch.
#pragma once

#include "generator/target.hpp"

namespace nttforge {

/// When a scalar register that holds a carry or a mask needs a wait between its write and its read.
/// The rules are those of LLVM's GCNHazardRecognizer and AMDGPUWaitSGPRHazards.
enum class HazardRule {
  none,
  two_states,       ///< gfx94x and gfx95x: two instructions after any vector write.
  mask_rewritten,   ///< gfx11 in wave64: if a vector instruction has just used it as a mask.
  vector_has_read,  ///< gfx120x: if any vector instruction has read it before.
};

HazardRule hazard_rule(const Target& target, unsigned wave);

/// Each instruction that reads a register too soon.
std::vector<std::string> missing_waits(std::string_view listing, HazardRule rule);

/// A vector instruction takes 1 cycle, a 64-bit shift or comparison 2, and a multiply 4.
struct VectorCycles {
  double adds = 0;        ///< The cycles of all but the multiplies.
  double multiplies = 0;  ///< Their count.

  /// On gfx11, a result that is needed early idles the whole SIMD, unless s_delay_alu has let
  /// another wave in. An upper bound, for wave32.
  double stalls = 0;
};

VectorCycles vector_cycles(std::string_view listing);

bool starts_with_any(std::string_view text, std::initializer_list<std::string_view> prefixes);
bool is_multiply(std::string_view mnemonic);

}  // namespace nttforge
