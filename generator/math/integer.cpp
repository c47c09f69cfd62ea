#include <charconv>
#include <nttforge/integer.hpp>

#include "generator/support.hpp"

namespace nttforge {
namespace {

/// value = value * factor + addend; returns what overflowed.
u64 multiply_add(Integer& value, u64 factor, u64 addend) {
  for (u64& word : value.words) {
    const u128 product = u128{word} * factor + addend;
    word = u64(product);
    addend = u64(product >> 64);
  }
  return addend;
}

/// value /= divisor; returns the remainder.
u64 divide(Integer& value, u64 divisor) {
  u128 remainder = 0;
  for (auto word = value.words.rbegin(); word != value.words.rend(); ++word) {
    const u128 dividend = remainder << 64 | *word;
    *word = u64(dividend / divisor);
    remainder = dividend % divisor;
  }
  return u64(remainder);
}

}  // namespace

Integer Integer::parse(std::string_view text) {
  const bool hex = text.starts_with("0x") || text.starts_with("0X");
  const unsigned base = hex ? 16 : 10;
  std::string_view digits = text.substr(hex ? 2 : 0);
  Integer value;
  do {
    const std::string_view chunk = digits.substr(0, 15);  // 16^15 fits in a word
    u64 part = 0;
    const auto [end, error] = std::from_chars(chunk.begin(), chunk.end(), part, int(base));
    if (error != std::errc{} || end != chunk.end())
      fail("{} is not an unsigned decimal or 0x integer", quote(text));
    u64 scale = 1;
    for (std::size_t i = 0; i < chunk.size(); ++i) scale *= base;
    if (multiply_add(value, scale, part) != 0) fail("{} has more than 256 bits", quote(text));
    digits.remove_prefix(chunk.size());
  } while (!digits.empty());
  return value;
}

std::string Integer::to_string() const {
  Integer high = *this;
  std::string low;
  while (high.bit_width() > 64) {
    low.insert(0, formatted("{:019}", divide(high, 10'000'000'000'000'000'000U)));
  }
  return fmt::to_string(high.words[0]) + low;
}

unsigned Integer::bit_width() const {
  for (unsigned i = 4; i-- > 0;) {
    if (words[i] != 0) return 64 * i + floor_log2(words[i]) + 1;
  }
  return 0;
}

bool operator<(const Integer& a, const Integer& b) {
  return std::lexicographical_compare(a.words.rbegin(), a.words.rend(), b.words.rbegin(),
                                      b.words.rend());
}

Integer operator+(const Integer& a, const Integer& b) {
  Integer sum;
  u128 carry = 0;
  for (unsigned i = 0; i < 4; ++i, carry >>= 64) {
    carry += u128{a.words[i]} + b.words[i];
    sum.words[i] = u64(carry);
  }
  return sum;
}

Integer operator-(const Integer& a, const Integer& b) {
  Integer complement = b;
  for (u64& word : complement.words) word = ~word;
  return a + complement + 1;
}

Integer operator*(const Integer& a, u64 b) {
  Integer product = a;
  multiply_add(product, b, 0);
  return product;
}

Integer operator<<(const Integer& a, unsigned count) {
  Integer result = a;
  for (; count >= 32; count -= 32) result = result * pow2(32);
  return result * pow2(count);
}

Integer operator>>(const Integer& a, unsigned count) {
  Integer result = a;
  for (; count >= 32; count -= 32) divide(result, pow2(32));
  divide(result, pow2(count));
  return result;
}

}  // namespace nttforge
