// The arithmetic of a stage as steps, and the tables that they read.
//
// A step of radix R multiplies its input j by theta^j (the twist) and then runs a constant R-point
// transform, or does the two in the opposite order. Here theta = (shift root^k)^m, where k is the
// part of the evaluation index that the slots hold at that moment, and m is 2 to the number of
// coefficient bits below the step's own.
#pragma once

#include "generator/lowering/tile.hpp"

namespace nttforge {

/// A slot that adds 2^log_weight to a number when its bit is set.
struct WeightedSlot {
  Slot slot;
  unsigned log_weight;
};

/// Entries are scale * theta^j.
struct Table {
  struct IndexBit : WeightedSlot {
    bool is_power;  ///< Adds its weight to j, and not to the exponent of the root in theta.
  };

  Sweep sweep;
  std::vector<IndexBit> bits;           ///< Lowest first.
  std::optional<unsigned> log_shift{};  ///< theta has the factor shift^(2^this).
  bool scaled = false;                  ///< Otherwise the scale is 1.
  unsigned first_power = 0;             ///< j where no power bit is set.
  u64 offset = 0;                       ///< In entries, from the start of the pass's tables.
  unsigned piece_bits = 0;              ///< Above `bits`: they pick among a twiddle's multiples.

  u64 twiddles() const { return pow2(unsigned(bits.size())); }
  u64 entries() const { return twiddles() << piece_bits; }
};

struct Step {
  std::vector<WeightedSlot> powers;  ///< The bits of j.
  std::vector<std::size_t> tables;   ///< None if theta is 1; a recurrence may multiply two.
  bool recurrence = false;           ///< The tables hold theta alone.
  std::vector<Slot> butterflies;     ///< The slots of the constant transform, in the sweep's order.
};

struct Twists {
  std::vector<std::vector<Step>> steps;  ///< For each phase.
  std::vector<Table> tables;
  unsigned pack = 1;  ///< Entries that one load fetches; every table starts at a multiple of it.
  u64 end = 0;        ///< The offset past the last table.

  static Twists of(const Shape& shape, const Tile& tile, unsigned pieces, u64 offset);
};

/// What the tables of one limb must stay under.
u64 table_budget(const Shape& shape);

}  // namespace nttforge
