#include "generator/code/shift_entries.hpp"

#include <cstring>

namespace nttforge {

ShiftEntries::ShiftEntries(const Shape& shape, const Integer& modulus)
    : words_(shape.words),
      inverts_(shape.op == Op::inverse),
      modulus_(modulus),
      ring_(words_.is_machine_word() ? decltype(ring_)(Montgomery<1>(modulus))
                                     : Montgomery<4>(modulus)) {}

void ShiftEntries::write(const Shift& operation, const Integer& shift, std::byte* to) const {
  const auto write_all = [&]<std::size_t N>(const Montgomery<N>& ring) {
    using Value = typename Montgomery<N>::Value;
    std::array<Value, max_log_size> squares{ring.to_form(ring.truncate(shift))};
    if (inverts_) squares[0] = ring.pow(squares[0], modulus_ - 2);
    for (unsigned i = 1; i < width_of(operation.exponents); ++i)
      squares.at(i) = ring.mul(squares.at(i - 1), squares.at(i - 1));

    // Kernels take Montgomery's factor for their own size of word.
    const Value one = ring.to_form({1});
    const auto store = [&](const Value& value) {
      std::memcpy(std::exchange(to, to + words_.bytes), value.data(), words_.bytes);
    };
    const auto store_word = [&](const Value& power) {
      store(words_.bytes == 4 ? ring.mul(power, {pow2(32) % modulus_.words[0]}) : power);
    };
    const auto store_twiddle = [&](const Value& power) {
      if (words_.twiddle_bytes == words_.bytes) return store_word(power);
      // As Field::twiddle in templates/field/word.j2.
      const u128 value = ring.from_form(power)[0];
      const u64 q = modulus_.words[0];
      store({u64(value)});
      store(
          {u64(words_.fold_bit > 0 ? (value << 32) % q : (value << words_.montgomery_bits()) / q)});
    };
    const auto for_each_power = [&](const Slots& slots, const auto& use) {
      std::array<Value, 64> powers;  // NOLINT(*-member-init): each is written before it is read
      use(powers[0] = one);
      for (u32 entry = 1; entry < 1U << slots.size(); ++entry) {
        const u32 exponent = operation.exponents.at(slots[std::countr_zero(entry)]);
        const Value& rest = powers.at(entry & (entry - 1));
        use(powers.at(entry) =
                exponent == 0 ? rest : ring.mul(rest, squares.at(floor_log2(exponent))));
      }
    };
    for_each_power(operation.placement.registers, store_twiddle);
    for (const Slots& window : operation.windows) for_each_power(window, store_word);
  };
  std::visit(write_all, ring_);
}

}  // namespace nttforge
