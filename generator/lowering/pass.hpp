#pragma once

#include "generator/lowering/lds_layout.hpp"
#include "generator/lowering/twists.hpp"

namespace nttforge {

/// Everything about one kernel but its text. It depends on no other pass of its schedule, so
/// schedules that share a pass share its compiled code.
struct Pass {
  PassSchedule schedule;
  Tile tile;
  LdsLayout lds;
  Twists twists;
  unsigned lds_bytes = 0;
  u64 table_bytes = 0;  ///< For one limb.
  bool joins = false;   ///< Reads both operands of a product, and multiplies them.
  bool is_last = false;

  /// See Tile::of.
  static Pass of(const Shape& shape, const Target& target, const PassSchedule& schedule,
                 unsigned start);

  u64 lines(u64 batch) const { return batch << tile.folded_slots.size(); }
  u64 blocks(u64 batch) const {
    return ceil_div(lines(batch), pow2(tile.line_bits)) << tile.block_slots.size();
  }
};

/// Throws InvalidInput with the reason if `schedule` does not suit the shape or the target.
std::vector<Pass> lower(const Shape& shape, const Target& target, const Schedule& schedule);

/// What the tables of one limb must stay under.
u64 table_budget(const Shape& shape);

}  // namespace nttforge
