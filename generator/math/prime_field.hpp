#pragma once

#include "generator/math/montgomery.hpp"

namespace nttforge {

/// Arithmetic on plain values, for constants. Operands may be unreduced.
class PrimeField {
 public:
  explicit PrimeField(const Integer& modulus) : modulus_(modulus), ring_(modulus) {}

  const Integer& modulus() const { return modulus_; }

  Integer reduce(const Integer& a) const { return a < modulus_ ? a : mul(a, 1); }
  Integer add(const Integer& a, const Integer& b) const { return sub(a, sub(0, b)); }
  Integer inverse(const Integer& a) const { return pow(a, modulus_ - 2); }

  Integer sub(const Integer& a, const Integer& b) const {
    return Montgomery<4>::widen(ring_.sub(reduce(a).words, reduce(b).words));
  }

  Integer mul(const Integer& a, const Integer& b) const {
    return Montgomery<4>::widen(ring_.mul(a.words, ring_.to_form(b.words)));
  }

  Integer pow(const Integer& base, const Integer& exponent) const {
    return Montgomery<4>::widen(ring_.from_form(ring_.pow(ring_.to_form(base.words), exponent)));
  }

  /// The largest s for which a root of order 2^s exists.
  unsigned two_adicity() const {
    unsigned adicity = 1;
    while (!modulus_.bit(adicity)) ++adicity;
    return adicity;
  }

  bool has_order(const Integer& root, unsigned log_order) const {
    return log_order == 0 ? root == 1 : pow(root, pow2(log_order - 1)) == modulus_ - 1;
  }

 private:
  Integer modulus_;
  Montgomery<4> ring_;
};

}  // namespace nttforge
