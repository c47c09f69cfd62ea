#include "generator/lowering/shift.hpp"

namespace nttforge {
namespace {

/// Cuts the slots into windows of about the same size.
std::vector<Slots> windows_of(const Slots& slots, unsigned most_bits) {
  std::vector<Slots> windows(ceil_div(slots.size(), most_bits));
  for (std::size_t i = 0; i < slots.size(); ++i)
    windows[i * windows.size() / slots.size()].push_back(slots[i]);
  return windows;
}

/// A product of 256-bit words is dear, so they take the largest windows that the arguments hold.
unsigned window_bits(bool is_wide, bool is_cramped) {
  if (!is_wide) return 4;
  return is_cramped ? 3 : 6;
}

}  // namespace

std::optional<Shift> Shift::of(const Shape& shape, const Target& target, const Phase& phase,
                               unsigned pieces) {
  if (!shape.call_shift || shape.log_n == 0 || !phase.stage) return std::nullopt;
  const StageSpan& stage = *phase.stage;
  const bool follows_walk = stage.walk.inverse;
  if (follows_walk ? !stage.ends_walk() : !stage.starts_walk() || stage.walk.second)
    return std::nullopt;

  const bool is_wide = !shape.words.is_machine_word();
  const bool is_cramped = is_wide && target.argument_bytes < 16384;
  Shift shift{.placement = phase.placement,
              .entry_slots = phase.placement.registers,
              .pieces = is_cramped ? 1 : pieces};

  // Before a walk, slot s holds bit s of a coefficient's index. After one, they are reversed.
  Slots others;
  for (Slot slot = 0; slot < shape.log_n; ++slot) {
    shift.exponents.at(slot) = 1U << (follows_walk ? shape.log_n - 1 - slot : slot);
    if (!phase.placement.in_registers(slot)) others.push_back(slot);
  }
  shift.windows = windows_of(others, window_bits(is_wide, is_cramped));

  const unsigned cosets = follows_walk ? 0 : shape.log_blowup;
  if (cosets > 0 && (shift.register_entries() * shape.words.twiddle_bytes << cosets) <=
                        (is_cramped ? 512 : 2048)) {
    for (Slot slot = shape.log_n; slot < shape.log_out(); ++slot) {
      if (!phase.placement.in_registers(slot)) shift.entry_slots.push_back(slot);
    }
    shift.coset_twist.emplace();
    for (const Slot slot : stage.slots()) shift.coset_twist->at(slot) = shift.exponents.at(slot);
  }
  shift.feeds_transform = !follows_walk && !shape.shifted && (cosets == 0 || shift.coset_twist);
  return shift;
}

u64 Shift::window_entries() const {
  u64 entries = 0;
  for (const Slots& window : windows) entries += pow2(unsigned(window.size()));
  return entries;
}

}  // namespace nttforge
