#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

namespace nttforge {

/// An unsigned 256-bit integer: a modulus, a root or a shift.
struct Integer {
  std::array<std::uint64_t, 4> words{};  ///< Least significant first.

  constexpr Integer() = default;
  constexpr Integer(std::uint64_t value) : words{value, 0, 0, 0} {}

  /// Reads decimal or 0x digits; throws InvalidInput.
  static Integer parse(std::string_view text);

  std::string to_string() const;
  unsigned bit_width() const;
  bool bit(unsigned index) const { return ((words[index / 64] >> (index % 64)) & 1) != 0; }

  friend bool operator<(const Integer& a, const Integer& b);
  friend bool operator>(const Integer& a, const Integer& b) { return b < a; }
  friend bool operator<=(const Integer& a, const Integer& b) { return !(b < a); }
  friend bool operator>=(const Integer& a, const Integer& b) { return !(a < b); }
  friend bool operator==(const Integer& a, const Integer& b) { return a.words == b.words; }
  friend bool operator!=(const Integer& a, const Integer& b) { return !(a == b); }

  // These wrap around at 2^256.
  friend Integer operator+(const Integer& a, const Integer& b);
  friend Integer operator-(const Integer& a, const Integer& b);
  friend Integer operator*(const Integer& a, std::uint64_t b);
  friend Integer operator<<(const Integer& a, unsigned count);
  friend Integer operator>>(const Integer& a, unsigned count);
};

}  // namespace nttforge
