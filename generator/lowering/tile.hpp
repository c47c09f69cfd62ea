// Who holds which element at each moment of a pass.
#pragma once

#include "generator/lowering/sweeps.hpp"
#include "generator/schedule.hpp"
#include "generator/target.hpp"

namespace nttforge {

/// A line is one transform of the batch, or in a row-major matrix one column of one group of rows.
/// A tile may hold several lines; the bits that number them are the slots from here on.
inline constexpr Slot first_line_slot = 64;

inline constexpr unsigned cache_line_bytes = 128;
inline constexpr unsigned sector_bytes = 32;  ///< The least that the cache moves.

/// The tile's slots, dealt to the bits of a register index and of the thread index. Lowest first.
struct Placement {
  std::vector<Slot> registers;
  std::vector<Slot> threads;

  bool operator==(const Placement&) const = default;
};

/// The time between two exchanges.
struct Phase {
  Placement placement;
  std::optional<StageSpan> stage;  ///< None if it only lengthens the runs of a load or store.
  Twiddles twiddles = Twiddles::table;
};

struct Tile {
  AddressMap in;
  AddressMap out;
  std::vector<Phase> phases;
  std::vector<Slot> block_slots;   ///< The low bits of the block index; the rest count lines.
  std::vector<Slot> folded_slots;  ///< Row-major only: line = transform + batch * (these bits).
  unsigned line_bits = 0;
  unsigned loop_bits = 0;       ///< A block counts through this many `block_slots`: the cosets.
  bool adjacent_lines = false;  ///< Whether consecutive lines are neighbours in memory.
  unsigned lane_bits = 0;
  unsigned vector_bits = 0;  ///< One access moves at most 2^this elements.

  /// The tile of a pass that follows `start` bits of earlier stages. Throws InvalidInput with the
  /// reason if `pass` does not suit the shape or the target.
  static Tile of(const Shape& shape, const Target& target, const PassSchedule& pass,
                 unsigned start);

  /// Lines included.
  std::vector<Slot> slots() const;

  std::vector<Slot> transformed_slots() const;

  /// Renumbers the blocks, so that those which differ in `chunk` slots alone are consecutive.
  void group_blocks(const std::vector<Slot>& chunk);

  /// The line bits that threads and `block_slots` give together.
  unsigned all_line_bits() const;

  const StageSpan& first_stage() const;
  const StageSpan& last_stage() const;
  bool is_first() const { return !first_stage().sweep.second && first_stage().starts_sweep(); }
  bool exchanges() const;

  /// The phase with which the second sweep starts, else the number of phases.
  std::size_t turn() const;

  /// The last phase with a stage that follows an exchange, else 0.
  std::size_t last_exchanged_stage() const;

  /// Whether this is the pass of an LDE that reads n elements and writes every coset.
  bool extends() const;

  /// Whether each block writes just the addresses that it read.
  bool runs_in_place() const;

  /// How many adjacent elements a thread moves in one access, as a power of two.
  unsigned log_vector(const Placement& placement, const AddressMap& map) const;

  /// How many adjacent elements the whole tile holds, lines aside.
  unsigned log_tile_run(const AddressMap& map) const;

  /// How many adjacent elements a wave touches in one access, as a power of two.
  unsigned log_run(const Placement& placement, const AddressMap& map) const;

  /// Whether data moves between waves in an exchange.
  bool crosses_waves(const Placement& from, const Placement& to) const;
};

}  // namespace nttforge
