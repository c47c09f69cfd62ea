#pragma once

#include <functional>

#include "generator/lowering/operations.hpp"

namespace nttforge {

/// The most chunks that one launch of legs that wait may cover.
inline constexpr u64 chunk_counters = 4096;

/// Everything about one kernel but its text. It depends on no other pass of its schedule, so
/// schedules that share a pass share its compiled code.
///
/// A pass has one leg or two. With two, the data falls into chunks that neither leg reaches out of.
/// Each block runs the first leg on its own tile, and then the second on a tile of an earlier
/// chunk, which other blocks have just left in the cache. Or, with `slab`, a block runs one leg,
/// and the two are launched in turn on a few chunks at a time.
struct Pass {
  PassSchedule schedule;
  unsigned start;  ///< The bits of earlier passes.
  std::vector<Leg> legs;
  std::vector<Table> tables{};
  unsigned chunk_bits = 0;  ///< The tiles of a chunk; in a row-major matrix, for each column.
  unsigned lds_bytes = 0;
  u64 table_bytes = 0;  ///< For one limb.

  /// The pass that follows `start` bits of earlier stages. Throws InvalidInput with the reason if
  /// `schedule` does not suit the shape or the target.
  static Pass of(const Shape& shape, const Target& target, const PassSchedule& schedule,
                 unsigned start);

  const Leg& first() const { return legs.front(); }
  bool has_two_legs() const { return legs.size() > 1; }
  bool waits() const { return schedule.waits(); }

  /// Whether a call launches it once for each operand of a product.
  bool takes_each_operand(const Shape& shape) const {
    return shape.op == Op::multiply && !shape.in2_evaluated && !first().joins &&
           !first().tile.first_stage().walk.second;
  }

  /// Whether it writes an LDE's output, or any other operation's.
  bool reaches_output(const Shape& shape) const {
    return start + schedule.bits() > output_start(shape) || schedule.bits() == 0;
  }

  /// The sets of tiles in a call: one for each limb and, once they differ, for each coset.
  u64 planes(const Shape& shape, const Extent& extent) const {
    return extent.limbs * (reaches_output(shape) ? extent.cosets : 1);
  }

  /// Null if it has none.
  const Shift* shift() const;

  /// Those of each leg, for one limb.
  u64 tiles(u64 batch) const {
    const Tile& tile = first().tile;
    if (tile.transposes()) batch = ceil_div(batch, pow2(tile.strand_bits)) << tile.strand_bits;
    const u64 strands = batch << tile.first().rows.size();
    return ceil_div(strands, pow2(tile.all_strand_bits())) << tile.first().blocks.size();
  }

  u64 blocks(u64 batch) const { return tiles(batch) >> first().tile.loop_bits; }
  u64 chunk_tiles(u64 batch) const {
    return (first().tile.adjacent_strands() ? batch : 1) << chunk_bits;
  }

  /// The most that one launch of two legs covers, in whole chunks.
  u64 launch_tiles(u64 batch) const {
    const u64 chunk = chunk_tiles(batch);
    return chunk * (waits() ? chunk_counters : ceil_div(schedule.slab, chunk));
  }

  /// For each operand, unless the call is too large for one grid.
  u64 launches(const Extent& extent) const {
    if (!has_two_legs()) return 1;
    return ceil_div(tiles(extent.batch) * extent.limbs, launch_tiles(extent.batch)) *
           (waits() ? 1 : 2);
  }

  /// Those that the cache must keep from the first leg to the second.
  u64 tiles_between_legs(u64 batch) const {
    return waits() ? chunk_tiles(batch) + schedule.lag : launch_tiles(batch);
  }
};

/// The rules that span a schedule's passes. `table_bytes_of` is given each pass and its start.
void check_whole(const Shape& shape, const Schedule& schedule,
                 const std::function<u64(const PassSchedule&, unsigned)>& table_bytes_of);

/// Throws InvalidInput with the reason if `schedule` does not suit the shape or the target.
std::vector<Pass> lower(const Shape& shape, const Target& target, const Schedule& schedule);

/// Empty where `lowering` throws InvalidInput.
template <class Lowering>
auto if_legal(const Lowering& lowering) -> std::optional<decltype(lowering())> try {
  return lowering();
} catch (const InvalidInput&) {
  return std::nullopt;
}

inline bool is_legal(const Shape& shape, const Target& target, const Schedule& schedule) {
  return if_legal([&] { return lower(shape, target, schedule); }).has_value();
}

}  // namespace nttforge
