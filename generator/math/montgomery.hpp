#pragma once

#include <nttforge/integer.hpp>

#include "generator/support.hpp"

namespace nttforge {

/// CPU arithmetic modulo an odd q below R = 2^(64 N). Results are fully reduced.
template <std::size_t N>
class Montgomery {
 public:
  using Value = std::array<u64, N>;

  explicit Montgomery(const Integer& modulus) : q_(truncate(modulus)), inverse_(q_[0]) {
    for (int i = 0; i < 5; ++i) inverse_ *= 2 - q_[0] * inverse_;  // Newton: 3 bits become 96
    for (std::size_t i = 0; i < 128 * N; ++i) r_squared_ = add(r_squared_, r_squared_);
  }

  static Value truncate(const Integer& value) {
    Value low;
    std::copy_n(value.words.begin(), N, low.begin());
    return low;
  }

  static Integer widen(const Value& value) {
    Integer wide;
    std::copy(value.begin(), value.end(), wide.words.begin());
    return wide;
  }

  Value to_form(const Value& plain) const { return mul(plain, r_squared_); }
  Value from_form(const Value& value) const { return mul(value, Value{1}); }

  Value add(const Value& a, const Value& b) const {
    Value negated = q_;
    subtract_words(negated, b);
    return sub(a, negated);
  }

  Value sub(Value a, const Value& b) const {
    const u64 borrow = subtract_words(a, b);
    add_words(a, q_, -borrow);
    return a;
  }

  /// a b / R, for any a if b is reduced.
  Value mul(const Value& a, const Value& b) const {
    if constexpr (N == 1) {  // the reference transform spends its time here
      const u128 product = u128{a[0]} * b[0];
      const u64 multiple = u64(product) * inverse_;
      return sub({u64(product >> 64)}, {u64(u128{multiple} * q_[0] >> 64)});
    }
    Value sum{};
    u64 top = 0;
    for (std::size_t i = 0; i < N; ++i) {
      const u64 multiple = -(sum[0] + a[i] * b[0]) * inverse_;
      u128 product = 0;
      u128 reduced = 0;
      for (std::size_t j = 0; j < N; ++j) {
        product = u128{a[i]} * b[j] + sum[j] + u64(product >> 64);
        reduced = u128{multiple} * q_[j] + u64(product) + u64(reduced >> 64);
        if (j > 0) sum[j - 1] = u64(reduced);
      }
      const u128 high = (product >> 64) + (reduced >> 64) + top;
      sum[N - 1] = u64(high);
      top = u64(high >> 64);
    }
    const u64 borrow = subtract_words(sum, q_);
    add_words(sum, q_, top - borrow);
    return sum;
  }

  /// Both `base` and the result are in Montgomery form.
  Value pow(const Value& base, const Integer& exponent) const {
    Value power = to_form(Value{1});
    for (unsigned bit = exponent.bit_width(); bit-- > 0;) {
      power = mul(power, power);
      if (exponent.bit(bit)) power = mul(power, base);
    }
    return power;
  }

 private:
  // Masks in place of branches, which random data would mispredict half the time.
  static u64 add_words(Value& a, const Value& b, u64 mask) {
    u64 carry = 0;
    for (std::size_t i = 0; i < N; ++i) {
      const bool first = __builtin_add_overflow(a[i], b[i] & mask, &a[i]);
      carry = u64{first} | u64{__builtin_add_overflow(a[i], carry, &a[i])};
    }
    return carry;
  }

  static u64 subtract_words(Value& a, const Value& b) {
    u64 borrow = 0;
    for (std::size_t i = 0; i < N; ++i) {
      const u64 difference = a[i] - b[i];
      const u64 next = u64{a[i] < b[i]} | u64{difference < borrow};
      a[i] = difference - borrow;
      borrow = next;
    }
    return borrow;
  }

  Value q_;
  u64 inverse_;
  Value r_squared_{1};
};

}  // namespace nttforge
