#pragma once

#include "generator/lowering/tile.hpp"

namespace nttforge {

/// Where each element of a tile lies in LDS. One layout serves all of a leg's exchanges, so a
/// thread overwrites only what it has itself read, and an exchange needs a single barrier.
///
/// An element's index is the sum of its slots' weights, xor their flips. With 16 banks, lanes that
/// differ in a slot of weight 16 meet in one bank. Padding makes that weight 17, and a swizzle
/// gives the slot the flip 1: either way they now lie in neighbouring banks.
struct LdsLayout {
  Weights weights{};
  Weights flips{};
  u32 elements = 0;   ///< Padding included. 0 if the leg exchanges nothing.
  u32 flip_mask = 0;  ///< The bits of an index that a swizzle may change.

  static LdsLayout of(const Tile& tile, LdsStyle style, const WordClass& words,
                      const Target& target);

  /// The index of the element whose slots `slots[i]` are the bits of `value`, the others 0.
  u32 index(std::span<const Slot> slots, u32 value) const;

  /// For one wave's puts or gets of all its values: the fewest cycles of the banks that they could
  /// take, and how many times as long their conflicts make them.
  std::pair<unsigned, unsigned> cost(const Placement& placement, const WordClass& words,
                                     const Target& target) const;
};

}  // namespace nttforge
