// Who holds which element at each moment of a leg.
#pragma once

#include "generator/lowering/walks.hpp"
#include "generator/schedule.hpp"
#include "generator/target.hpp"

namespace nttforge {

inline constexpr unsigned cache_line_bytes = 128;
inline constexpr unsigned sector_bytes = 32;  ///< The least that the cache moves.
inline constexpr unsigned widest_access_bytes = 16;

/// One stage's time in the registers.
struct Phase {
  Placement placement;
  std::optional<StageSpan> stage;  ///< None if it only lengthens the runs of a load or store.
  Twiddles twiddles = Twiddles::table;
};

struct Tile {
  Weights in{};  ///< The addresses that it reads.
  Weights out{};
  std::vector<Phase> phases;
  Slots transformed;
  unsigned strand_bits = 0;
  unsigned loop_bits = 0;  ///< A block counts through this many bits of its number: the cosets.
  Layouts layouts{};
  bool extends = false;      ///< It reads an LDE's n elements and writes every coset.
  unsigned vector_bits = 0;  ///< One access moves at most 2^this elements.

  /// The tile of a leg that follows `start` bits of earlier stages. Throws InvalidInput with the
  /// reason if `leg` does not suit the shape.
  static Tile of(const Shape& shape, const Target& target, const PassSchedule& leg, unsigned start);

  /// Every phase has the same rows, blocks and lane bits as this one.
  const Placement& first() const { return phases.front().placement; }
  const Placement& last() const { return phases.back().placement; }

  /// Those in registers and threads, strands included.
  Slots slots() const;

  /// Renumbers the blocks, so that those which differ in `chunk` slots alone are consecutive.
  void group_blocks(const Slots& chunk);

  /// The strand bits that threads and blocks give together.
  unsigned all_strand_bits() const {
    const auto is_strand = [](Slot slot) { return slot >= first_strand_slot; };
    return strand_bits + unsigned(std::ranges::count_if(first().blocks, is_strand));
  }

  const StageSpan& first_stage() const { return *phases[phases.front().stage ? 0 : 1].stage; }
  const StageSpan& last_stage() const {
    return *phases.rbegin()[phases.back().stage ? 0 : 1].stage;
  }
  bool is_first() const { return !first_stage().walk.second && first_stage().starts_walk(); }
  bool exchanges() const;

  /// Whether consecutive strands are neighbours in memory, on both sides.
  bool adjacent_strands() const { return layouts.both(Layout::interleaved); }

  /// Such a tile holds `share` strands for the sake of the matrix, and columns for the other side.
  /// Its strands change places among the thread bits, so all come from one group of rows.
  bool transposes() const { return layouts.in != layouts.out; }

  /// The last phase with a stage that follows an exchange, else 0.
  std::size_t last_exchanged_stage() const;

  /// Whether each block writes just the addresses that it read.
  bool runs_in_place() const;

  /// How many adjacent elements one thread moves in an access, one wave touches in it, and the
  /// whole tile holds, strands aside. Each is a power of two, and these are the exponents.
  unsigned log_vector(const Placement& placement, const Weights& addresses) const;
  unsigned log_run(const Placement& placement, const Weights& addresses, Layout layout) const;
  unsigned log_tile_run(const Weights& addresses) const;
};

}  // namespace nttforge
