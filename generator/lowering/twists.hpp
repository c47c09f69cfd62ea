// The arithmetic of a stage as steps, and the tables that they read.
//
// A step of radix R multiplies its input j by theta^j (the twist) and then runs a constant R-point
// transform, or does the two in the opposite order. Here theta = (shift root^k)^m, where k is the
// part of the evaluation index that the slots hold at that moment, and m is 2 to the number of
// coefficient bits below the step's own.
//
// For n = 16 in two steps of radix 4, the first has k = 0, so its theta is 1 and it needs no table.
// The second has m = 1, and k is the two output bits that the first left: its table holds
// (root^k)^j for k and j from 0 to 3.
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

  Walk walk;
  std::vector<IndexBit> bits;           ///< Lowest first.
  std::optional<unsigned> log_shift{};  ///< theta has the factor shift^(2^this).
  bool scaled = false;                  ///< Otherwise the scale is 1.
  unsigned first_power = 0;             ///< j where no power bit is set.
  u64 offset = 0;                       ///< In entries, from the start of the pass's tables.
  unsigned pack = 1;                    ///< How many adjacent entries a thread fetches at once.
  unsigned piece_bits = 0;              ///< Above `bits`: they pick among a twiddle's multiples.

  u64 twiddles() const { return pow2(unsigned(bits.size())); }
  u64 entries() const { return twiddles() << piece_bits; }
  u64 end() const { return offset + std::max<u64>(entries(), 32); }  ///< A cache line or more.
  Weights weights() const {
    Weights all{};
    for (unsigned bit = 0; bit < bits.size(); ++bit) all.at(bits[bit].slot) = 1U << bit;
    return all;
  }
};

struct Step {
  std::vector<WeightedSlot> powers;  ///< The bits of j, in the walk's order.
  std::vector<std::size_t> tables;   ///< None if theta is 1; a recurrence may multiply two.
  bool recurrence = false;           ///< The tables hold theta alone.
  bool has_butterflies = true;       ///< Else it only twists, for the outer table of a product.
};

/// For each phase of `tile`. Their tables are added to the pass's `tables`.
std::vector<std::vector<Step>> steps_of(const Shape& shape, const Target& target, const Tile& tile,
                                        unsigned pieces, std::vector<Table>& tables);

/// What the tables of one limb must stay under.
u64 table_budget(const Shape& shape);

}  // namespace nttforge
