#pragma once

#include "generator/lowering/tile.hpp"

namespace nttforge {

/// Multiplies each coefficient by the call's shift S to the power of its index. That power is a
/// product of entries from the kernel's arguments: one for the register, and one for each window of
/// the other slots. With the top two slots in registers, index 0b110110 takes S^0b110000, S^0b0100
/// and S^0b10.
struct Shift {
  Placement placement;
  Weights exponents{};
  std::vector<Slots> windows{};
  Slots entry_slots{};  ///< Those that pick a register's entry: the registers, then any cosets.
  unsigned pieces = 1;

  /// Where the registers' entries also hold the first stage's twist for each coset, the weights of
  /// that stage's slots. The stage then needs no table.
  std::optional<Weights> coset_twist{};

  bool feeds_transform = false;  ///< Butterflies follow, with no twist between.

  /// Only a stage that starts on the input's coefficients, or that ends an inverse walk, has one.
  static std::optional<Shift> of(const Shape& shape, const Target& target, const Phase& phase,
                                 unsigned pieces);

  u64 register_entries() const { return u64{pieces} << entry_slots.size(); }
  u64 window_entries() const;
};

}  // namespace nttforge
