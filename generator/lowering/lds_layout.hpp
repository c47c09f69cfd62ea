#pragma once

#include <map>

#include "generator/lowering/tile.hpp"

namespace nttforge {

/// Where each element of a tile lies in LDS. One layout serves all of a pass's exchanges, so a
/// thread overwrites only what it has itself read, and an exchange needs a single barrier.
struct LdsLayout {
  /// An element's index is the sum of the weights of its set slots, xor their flips.
  struct Term {
    u32 weight = 0;
    u32 flip = 0;
  };

  std::map<Slot, Term> terms;
  u32 elements = 0;        ///< Padding included. 0 if the pass exchanges nothing.
  unsigned bank_bits = 0;  ///< This many low lane bits are served in one cycle, if banks differ.

  static LdsLayout of(const Tile& tile, LdsStyle style, const WordClass& words,
                      const Target& target);

  /// The index of the element whose slots `slots[i]` are the bits of `value`, the others 0.
  u32 index(const std::vector<Slot>& slots, u32 value) const;

  /// The cycles that one access takes under `placement`: 1 if it is free of bank conflicts.
  unsigned conflict_degree(const Placement& placement) const;
};

}  // namespace nttforge
