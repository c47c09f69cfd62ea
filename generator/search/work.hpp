// What one pass asks of the hardware, counted from its lowering alone.
#pragma once

#include "generator/lowering/pass.hpp"
#include "generator/search/prices.hpp"

namespace nttforge {

/// How many bytes lie side by side in memory.
struct Runs {
  double in_tile;
  double in_wave;  ///< Within one access.
  bool unaligned = false;
};

struct Work {
  InstructionMix instructions;
  double lds_bytes = 0;          ///< For each thread, bank conflicts included.
  double block_table_bytes = 0;  ///< For each block, from tables too large for the first cache.
  double twiddle_loads = 0;      ///< For each thread.
  double twiddle_bytes = 0;      ///< The same, counting once what the lanes of a wave share.
  unsigned exchanges = 0;
  unsigned far_table_stages = 0;  ///< Stages after the first that wait for such tables.
  unsigned bank_conflicts = 1;    ///< The worst exchange's cycles per access.
  std::vector<Runs> accesses;     ///< Each leg's loads, then its stores.
  double first_leg_share = 1;     ///< Of the instructions.
  double executed_share = 1;  ///< Of the kernel's text, for each tile: a loop's prelude is shared.

  static Work of(const Transform& transform, const Pass& pass);
};

/// The registers that a thread needs to hold its values and work on them without spilling.
unsigned registers_needed(const WordClass& words, const PassSchedule& pass, bool holds);

}  // namespace nttforge
