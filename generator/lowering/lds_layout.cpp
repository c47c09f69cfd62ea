#include "generator/lowering/lds_layout.hpp"

namespace nttforge {
namespace {

/// The lanes whose accesses take one cycle, if their banks differ.
std::span<const Slot> lanes_served_together(const Placement& placement, unsigned bank_bits) {
  return placement.lanes().first(std::min<std::size_t>(placement.lanes().size(), bank_bits));
}

unsigned bank_bits_of(const Placement& placement, unsigned access_bytes, const Target& target) {
  return std::min(floor_log2(4 * target.lds_banks / access_bytes), placement.lane_bits);
}

/// Gives each slot a set of bank bits, so that those of slots served together are independent.
class BankColouring {
 public:
  /// Padding can give a slot one bank bit; only a swizzle can `mix` several.
  BankColouring(const Tile& tile, unsigned bank_bits, bool mix) : bank_bits_(bank_bits) {
    for (const Phase& phase : tile.phases) {
      u64 group = 0;
      for (const Slot slot : lanes_served_together(phase.placement, bank_bits)) {
        if (!contains(slots_, slot)) slots_.push_back(slot);
        group |= pow2(slot);
      }
      groups_.push_back(group);
    }
    for (int i = 0; i < std::popcount(groups_.front()); ++i) colours_.push_back(1U << i);
    if (extend()) return;

    // No single bits suit every phase, so each slot takes what clashes least.
    while (colours_.size() < slots_.size()) {
      const auto cost = [&](u32 colour) {
        return std::pair{clashes(colour), std::popcount(colour)};
      };
      u32 best = 1;
      for (u32 colour = 2; colour < pow2(bank_bits); colour = mix ? colour + 1 : 2 * colour) {
        if (cost(colour) < cost(best)) best = colour;
      }
      colours_.push_back(best);
    }
  }

  /// The coloured slots. The first phase's come first, and have the colours 1, 2, 4, ...
  const Slots& slots() const { return slots_; }
  u32 colour(std::size_t index) const { return colours_[index]; }

 private:
  /// The phases that would have conflicts if the next slot took `colour`.
  long clashes(u32 colour) const {
    return std::ranges::count_if(groups_, [&](u64 group) {
      if ((group >> slots_[colours_.size()] & 1) == 0) return false;
      u64 reached = 1;  // bit b is set if some of the group's colours xor to b
      for (std::size_t other = 0; other < colours_.size(); ++other) {
        if ((group >> slots_[other] & 1) == 0) continue;
        for (u64 rest = reached; rest != 0; rest &= rest - 1)
          reached |= pow2(std::countr_zero(rest) ^ colours_[other]);
      }
      return (reached >> colour & 1) != 0;
    });
  }

  bool extend() {
    if (colours_.size() == slots_.size()) return true;
    for (u32 colour = 1; colour < pow2(bank_bits_); colour *= 2) {
      if (clashes(colour) > 0) continue;
      colours_.push_back(colour);
      if (extend()) return true;
      colours_.pop_back();
    }
    return false;
  }

  unsigned bank_bits_;
  std::vector<u64> groups_;  ///< For each phase, a bit for each slot.
  Slots slots_;
  std::vector<u32> colours_;
};

}  // namespace

LdsLayout LdsLayout::of(const Tile& tile, LdsStyle style, const WordClass& words,
                        const Target& target) {
  LdsLayout layout;
  if (!tile.exchanges()) return layout;
  // Wider elements are stored as planes, one access wide.
  const Placement& first = tile.first();
  const unsigned bank_bits =
      bank_bits_of(first, std::min(words.bytes, widest_access_bytes), target);
  if (style == LdsStyle::swizzled) layout.flip_mask = u32(pow2(bank_bits) - 1);
  layout.elements = 1;
  const auto add = [&](Slot slot, u32 padding) {
    u32& weight = layout.weights.at(slot);
    if (weight == 0) layout.elements += weight = layout.elements + padding;
  };

  const auto first_lanes = lanes_served_together(first, bank_bits);
  for (const Slot slot : first_lanes) add(slot, 0);
  const BankColouring colouring(tile, bank_bits, style == LdsStyle::swizzled);
  for (const Slot slot : tile.slots()) {
    if (style == LdsStyle::linear || !contains(colouring.slots(), slot)) add(slot, 0);
  }
  // These come last, where a little padding is multiplied by the fewest other weights.
  for (std::size_t i = first_lanes.size(); i < colouring.slots().size(); ++i) {
    const u32 colour = colouring.colour(i);
    layout.flips.at(colouring.slots()[i]) = colour & layout.flip_mask;
    // Weights with different numbers of trailing zeros reach different banks.
    add(colouring.slots()[i],
        style == LdsStyle::padded ? (colour - layout.elements) % (2 * colour) : 0);
  }
  return layout;
}

u32 LdsLayout::index(std::span<const Slot> slots, u32 value) const {
  u32 sum = 0;
  u32 flipped = 0;
  for (; value != 0; value &= value - 1) {
    sum += weights.at(slots[std::countr_zero(value)]);
    flipped ^= flips.at(slots[std::countr_zero(value)]);
  }
  return sum ^ flipped;
}

std::pair<unsigned, unsigned> LdsLayout::cost(const Placement& placement, const WordClass& words,
                                              const Target& target) const {
  // Compilers merge the accesses of registers that lie side by side, if they are always aligned.
  u32 merged = 1;
  for (; words.bytes * merged < widest_access_bytes; merged *= 2) {
    const auto next = index_of(weights, merged);
    const auto is_unaligned = [&](u32 term) { return (term & merged) != 0; };
    if (!next || !placement.in_registers(*next) || flips.at(*next) != 0 ||
        std::ranges::count_if(weights, is_unaligned) > 1 ||
        std::ranges::any_of(flips, is_unaligned))
      break;
  }
  const unsigned access_bytes = std::min(words.bytes * merged, widest_access_bytes);
  const unsigned bank_bits = bank_bits_of(placement, access_bytes, target);
  const auto lanes = lanes_served_together(placement, bank_bits);
  std::array<unsigned, 64> hits{};
  for (u32 lane = 0; lane < 1U << lanes.size(); ++lane)
    ++hits.at((index(lanes, lane) >> floor_log2(merged)) & (pow2(bank_bits) - 1));
  const unsigned accesses = (words.bytes << placement.registers.size()) / access_bytes;
  return {accesses << (placement.lanes().size() - lanes.size()), std::ranges::max(hits)};
}

}  // namespace nttforge
