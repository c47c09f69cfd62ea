#include "generator/code/shift_entries.hpp"

#include <cstring>

#include "generator/math/prime_field.hpp"

namespace nttforge {

ShiftEntries::ShiftEntries(const Transform& transform, const Shift& operation)
    : operation_(operation),
      words_(transform.shape.words),
      inverts_(transform.shape.op == Op::inverse),
      modulus_(transform.limbs[0].modulus),
      ring_(words_.is_machine_word() ? decltype(ring_)(Montgomery<1>(modulus_))
                                     : Montgomery<4>(modulus_)) {
  const PrimeField field(modulus_);
  word_factor_ = field.pow(2, words_.montgomery_bits());
  // The forms of TableSeeds, and of Field::twiddle in templates/field/word.j2.
  std::vector<Integer> forms;
  for (unsigned piece = 1; piece <= operation.pieces; ++piece) {
    const Integer whole = words_.twiddle_bytes > words_.bytes ? 1 : word_factor_;
    forms.push_back(operation.pieces > 1 ? field.pow(2, 256 / operation.pieces * piece + 32)
                                         : whole);
  }
  Weights cosets{};
  for (unsigned bit = 0; bit < transform.shape.log_blowup; ++bit)
    cosets.at(transform.shape.log_n + bit) = 1U << bit;
  const Placement entries{.registers = operation.entry_slots};
  for (unsigned entry = 0; entry < 1U << operation.entry_slots.size(); ++entry) {
    const u64 exponent = u64{entries.offset(cosets, entry)} *
                         entries.offset(operation.coset_twist.value_or(Weights{}), entry);
    const Integer twist = field.pow(transform.limbs[0].root, exponent);
    for (const Integer& form : forms) register_factors_.push_back(field.mul(twist, form));
  }
}

template <std::size_t N>
void ShiftEntries::write_with(const Montgomery<N>& ring, const Integer& shift,
                              std::byte* to) const {
  using Value = typename Montgomery<N>::Value;
  std::array<Value, max_log_size> squares{ring.to_form(ring.truncate(shift))};
  if (inverts_) squares[0] = ring.pow(squares[0], modulus_ - 2);
  for (unsigned i = 1; i < width_of(operation_.exponents); ++i)
    squares.at(i) = ring.mul(squares.at(i - 1), squares.at(i - 1));

  // Each entry is an earlier one times the square for its lowest bit.
  std::array<Value, 64> powers{};
  const auto fill_powers = [&](const Slots& slots, const Value& first) {
    powers[0] = first;
    for (u32 entry = 1; entry < 1U << slots.size(); ++entry) {
      const u32 exponent = operation_.exponents.at(slots[std::countr_zero(entry)]);
      const Value& rest = powers.at(entry & (entry - 1));
      powers.at(entry) = exponent == 0 ? rest : ring.mul(rest, squares.at(floor_log2(exponent)));
    }
    return std::span(powers).first(pow2(unsigned(slots.size())));
  };
  const auto store = [&](const Value& value) {
    std::memcpy(std::exchange(to, to + words_.bytes), value.data(), words_.bytes);
  };

  const auto of_registers = fill_powers(operation_.placement.registers, ring.to_form({1}));
  for (std::size_t i = 0; i < register_factors_.size(); ++i) {
    const Value value = ring.mul(of_registers[i / operation_.pieces % of_registers.size()],
                                 ring.truncate(register_factors_[i]));
    store(value);
    if (words_.twiddle_bytes == words_.bytes) continue;
    const u64 q = modulus_.words[0];
    store({u64(words_.fold_bit > 0 ? (u128{value[0]} << 32) % q
                                   : (u128{value[0]} << words_.montgomery_bits()) / q)});
  }
  for (const Slots& window : operation_.windows) {
    for (const Value& power : fill_powers(window, ring.truncate(word_factor_))) store(power);
  }
}

void ShiftEntries::write(const Integer& shift, std::byte* to) const {
  std::visit([&](const auto& ring) { write_with(ring, shift, to); }, ring_);
}

}  // namespace nttforge
