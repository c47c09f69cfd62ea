#pragma once

#include "generator/math/montgomery.hpp"

namespace nttforge {

/// Arithmetic on plain values, for constants. Operands may be unreduced.
class PrimeField {
 public:
  explicit PrimeField(const Integer& modulus) : modulus_(modulus), ring_(modulus) {}

  const Integer& modulus() const { return modulus_; }

  Integer reduce(const Integer& a) const;
  Integer add(const Integer& a, const Integer& b) const;
  Integer sub(const Integer& a, const Integer& b) const;
  Integer mul(const Integer& a, const Integer& b) const;
  Integer pow(const Integer& base, const Integer& exponent) const;
  Integer inverse(const Integer& a) const { return pow(a, modulus_ - 2); }

  /// The largest s for which a root of order 2^s exists.
  unsigned two_adicity() const;
  bool has_order(const Integer& root, unsigned log_order) const;

 private:
  Integer modulus_;
  Montgomery<4> ring_;
};

}  // namespace nttforge
