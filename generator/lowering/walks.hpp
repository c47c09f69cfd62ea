// An operation as one or two walks over the bits of an index.
//
// Slot s < log_n starts with bit s of the input index. A walk
// visits every slot once: it takes the input bits from the top down, and leaves output bits in
// their places from the bottom up. A second walk therefore visits the slots in the opposite order.
// The slots from log_n on pick an LDE's coset; they are the lowest bits of its output index.
#pragma once

#include "generator/lowering/placement.hpp"

namespace nttforge {

struct Walk {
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

std::vector<Walk> walks_of(const Shape& shape);

/// The bits that a schedule's stages must add up to.
unsigned total_bits(const Shape& shape);

/// The bit at which the data takes the output's size, layout and buffer: the start, or that of an
/// LDE's forward walk.
unsigned output_start(const Shape& shape);

/// What a leg reads and writes.
struct Layouts {
  Layout in;
  Layout out;

  static Layouts of(const Shape& shape, unsigned start, unsigned bits);
  bool both(Layout layout) const { return in == layout && out == layout; }
};

/// Where one stage lies.
struct StageSpan {
  Walk walk;
  unsigned position = 0;
  unsigned bits = 0;

  Slots slots() const;
  bool starts_walk() const { return position == 0; }
  bool ends_walk() const { return position + bits == walk.log_n; }
};

/// The addresses of the caller's input. A coset slot has no weight in data that is not extended
/// yet.
Weights input_addresses(const Shape& shape);

/// Whatever a pass writes. The first pass does all the reordering, so the rest can work in place.
Weights output_addresses(const Shape& shape, bool extended);

}  // namespace nttforge
