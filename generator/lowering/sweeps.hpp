// An operation as one or two sweeps over the bits of an index.
//
// A slot is a place for one index bit. Slot s < log_n starts with bit s of the input index. A sweep
// visits every slot once: it takes the input bits from the top down, and leaves output bits in
// their places from the bottom up. A second sweep therefore visits the slots in the opposite order.
// The slots from log_n on pick an LDE's coset; they are the lowest bits of its output index.
#pragma once

#include "generator/problem/transform.hpp"

namespace nttforge {

using Slot = unsigned;

struct Sweep {
  unsigned log_n = 0;
  unsigned log_cosets = 0;
  bool second = false;
  bool inverse = false;  ///< Uses the inverses of the root and the shift, and divides by n.
  bool shifted = false;

  /// The slot that holds the `position`th bit to be transformed.
  Slot slot(unsigned position) const { return second ? position : log_n - 1 - position; }

  /// Twisting first is cheaper, but only its mirror image undoes a shift at no cost.
  bool twists_last() const { return inverse && shifted; }
};

std::vector<Sweep> sweeps_of(const Shape& shape);

/// The bits that a schedule's stages must add up to.
unsigned total_bits(const Shape& shape);

/// Where one stage lies.
struct StageSpan {
  Sweep sweep;
  unsigned position = 0;
  unsigned bits = 0;

  std::vector<Slot> slots() const;
  bool starts_sweep() const { return position == 0; }
  bool ends_sweep() const { return position + bits == sweep.log_n; }
};

/// The address bit of each slot. A coset slot has none in data that is not extended yet.
using AddressMap = std::vector<std::optional<unsigned>>;

/// The caller's input.
AddressMap input_map(const Shape& shape);

/// Whatever a pass writes. The first pass does all the reordering, so the rest can work in place.
AddressMap output_map(const Shape& shape, bool extended);

}  // namespace nttforge
