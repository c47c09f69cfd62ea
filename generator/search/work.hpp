// What one pass asks of the hardware, counted from its operations.
#pragma once

#include "generator/lowering/pass.hpp"

namespace nttforge {

/// One load or store, and how many of its bytes lie side by side in memory.
struct Runs {
  double in_tile;
  double in_wave;  ///< Within one access.
  bool unaligned;
  bool stores;
  bool between_legs;
  double share;  ///< Below 1 if one serves several cosets.
};

/// For each tile.
struct Work {
  InstructionMix instructions;   ///< Of each thread.
  double lds_bytes = 0;          ///< For each thread, bank conflicts included.
  double lds_wavefronts = 0;     ///< For each wave: the cycles of the banks.
  double lds_conflicts = 0;      ///< Those of them beyond the ideal.
  unsigned bank_conflicts = 1;   ///< The worst exchange's cycles per access.
  double block_table_bytes = 0;  ///< From tables too large for the first cache.
  double twiddle_loads = 0;      ///< For each thread.
  double twiddle_bytes = 0;      ///< The same, counting once what the lanes of a wave share.
  double exchanges = 0;
  double far_table_stages = 0;  ///< Stages after the first that wait for such tables.
  std::vector<Runs> accesses;
  double first_leg_share = 1;  ///< Of the instructions.
  double executed_share = 1;   ///< Of the kernel's text: a loop's prelude is shared.

  static Work of(const Transform& transform, const Target& target, const Pass& pass);
};

/// For each element. `table` is the step's own, or null if it has no twist.
InstructionMix price_of(const WordClass& words, const Step& step, const Table* table);

/// The registers that a thread needs to hold its values and work on them without spilling.
unsigned registers_needed(const WordClass& words, const PassSchedule& pass, bool holds);

}  // namespace nttforge
