#include "generator/lowering/lds_layout.hpp"

namespace nttforge {
namespace {

// Wider elements are stored as planes of this many bytes, the most that one access moves.
constexpr unsigned max_access_bytes = 16;

std::vector<Slot> lanes_served_together(const Placement& placement, unsigned bank_bits) {
  std::vector<Slot> lanes = placement.threads;
  lanes.resize(std::min<std::size_t>(lanes.size(), bank_bits));
  return lanes;
}

/// Gives each slot a set of bank bits, so that those of slots served together are independent.
class BankColouring {
 public:
  /// Padding can give a slot one bank bit; only a swizzle can `mix` several.
  BankColouring(const Tile& tile, unsigned bank_bits, bool mix) : bank_bits_(bank_bits) {
    for (const Phase& phase : tile.phases) {
      groups_.push_back(lanes_served_together(phase.placement, bank_bits));
      for (const Slot slot : groups_.back()) {
        if (!contains(slots_, slot)) slots_.push_back(slot);
      }
    }
    for (std::size_t i = 0; i < groups_.front().size(); ++i) colours_.push_back(1U << i);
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
  const std::vector<Slot>& slots() const { return slots_; }
  u32 colour(std::size_t index) const { return colours_[index]; }

 private:
  /// The phases that would have conflicts if the next slot took `colour`.
  long clashes(u32 colour) const {
    return std::ranges::count_if(groups_, [&](const std::vector<Slot>& group) {
      if (!contains(group, slots_[colours_.size()])) return false;
      std::vector<u32> reached{0};
      for (std::size_t other = 0; other < colours_.size(); ++other) {
        if (!contains(group, slots_[other])) continue;
        for (std::size_t i = 0, size = reached.size(); i < size; ++i)
          reached.push_back(reached[i] ^ colours_[other]);
      }
      return contains(reached, colour);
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
  std::vector<std::vector<Slot>> groups_;
  std::vector<Slot> slots_;
  std::vector<u32> colours_;
};

}  // namespace

LdsLayout LdsLayout::of(const Tile& tile, LdsStyle style, const WordClass& words,
                        const Target& target) {
  LdsLayout layout;
  if (!tile.exchanges()) return layout;
  const unsigned access_bytes = std::min(words.bytes, max_access_bytes);
  layout.bank_bits = std::min(floor_log2(4 * target.lds_banks / access_bytes), tile.lane_bits);
  layout.elements = 1;
  const auto add = [&](Slot slot, Term term) {
    if (layout.terms.emplace(slot, term).second) layout.elements += term.weight;
  };

  const Placement& first = tile.phases.front().placement;
  const std::vector<Slot> first_lanes = lanes_served_together(first, layout.bank_bits);
  for (const Slot slot : first_lanes) add(slot, {layout.elements});

  const BankColouring colouring(tile, layout.bank_bits, style == LdsStyle::swizzled);
  for (const auto* slots : {&first.threads, &first.registers}) {
    for (const Slot slot : *slots) {
      const bool coloured = style != LdsStyle::linear && contains(colouring.slots(), slot);
      if (!coloured) add(slot, {layout.elements});
    }
  }
  // These come last, where a little padding is multiplied by the fewest other weights.
  for (std::size_t i = first_lanes.size(); i < colouring.slots().size(); ++i) {
    const u32 bank_bit = colouring.colour(i);
    Term term{layout.elements};
    if (style == LdsStyle::swizzled) term.flip = bank_bit;
    // Weights with different numbers of trailing zeros reach different banks.
    if (style == LdsStyle::padded) term.weight += (bank_bit - term.weight) % (2 * bank_bit);
    add(colouring.slots()[i], term);
  }
  return layout;
}

u32 LdsLayout::index(const std::vector<Slot>& slots, u32 value) const {
  u32 sum = 0;
  u32 flips = 0;
  for (std::size_t bit = 0; bit < slots.size(); ++bit) {
    if ((value >> bit & 1) == 0) continue;
    sum += terms.at(slots[bit]).weight;
    flips ^= terms.at(slots[bit]).flip;
  }
  return sum ^ flips;
}

unsigned LdsLayout::conflict_degree(const Placement& placement) const {
  const std::vector<Slot> lanes = lanes_served_together(placement, bank_bits);
  std::vector<unsigned> hits(pow2(bank_bits));
  for (u32 lane = 0; lane < pow2(unsigned(lanes.size())); ++lane) {
    ++hits[index(lanes, lane) % hits.size()];
  }
  return std::ranges::max(hits);
}

}  // namespace nttforge
