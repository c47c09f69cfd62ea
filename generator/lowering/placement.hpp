// The one bit layout: which part of the hardware tells each bit of an element's index.
//
// Take 16 elements on 4 threads with registers {2, 3} and threads {0, 1}. Element 13 = 0b1101 has
// slots 0, 2 and 3 set, so it is x[0b11] of thread 0b01. Give slot s the weight 2^s, and its
// address is `offset` 12 for the register plus the `fields` bits(thread, 0, 2) for the thread.
#pragma once

#include <span>

#include "generator/problem/transform.hpp"

namespace nttforge {

/// A place for one bit of an index. walks.hpp says what each holds.
using Slot = unsigned;
using Slots = std::vector<Slot>;

/// A strand is one transform of the batch, or in a row-major matrix one column of one group of
/// rows. A tile may hold several; the bits that number them are the slots from here on.
inline constexpr Slot first_strand_slot = max_log_size;

/// What each slot adds to a number when it is set: to an address, an LDS index or a table's entry.
using Weights = std::array<u32, first_strand_slot + 16>;

/// How many slots have a weight.
unsigned width_of(const Weights& weights);

/// In the order in which neighbouring table entries are dealt.
enum class Level { lane, wave, reg, row, block };

/// Each list gives the slots of one number's bits, lowest first.
struct Placement {
  Slots registers{};
  Slots threads{};  ///< The first `lane_bits` pick a lane, and the rest a wave.
  Slots rows{};     ///< Row-major only: strand = transform + batch * (these bits).
  Slots blocks{};   ///< The bits of a block's number above these count strands.
  unsigned lane_bits = 0;

  /// Some bits of the number `of`, times a weight.
  struct Field {
    const char* of;
    unsigned first;
    unsigned count;
    u32 weight;
  };

  /// The level and the bit that hold `slot`, which must be placed.
  std::pair<Level, unsigned> find(Slot slot) const;

  bool in_registers(Slot slot) const { return contains(registers, slot); }
  std::span<const Slot> lanes() const {
    return std::span(threads).first(std::min<std::size_t>(lane_bits, threads.size()));
  }

  std::span<const Slot> waves() const { return std::span(threads).subspan(lanes().size()); }

  /// The part of an element's number that is known when the code is written, and the rest.
  u32 offset(const Weights& weights, unsigned reg) const;
  std::vector<Field> fields(const Weights& weights) const;

  bool operator==(const Placement&) const = default;
};

}  // namespace nttforge
