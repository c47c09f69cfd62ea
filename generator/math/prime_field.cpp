#include "generator/math/prime_field.hpp"

namespace nttforge {

Integer PrimeField::reduce(const Integer& a) const { return a < modulus_ ? a : mul(a, 1); }

Integer PrimeField::add(const Integer& a, const Integer& b) const {
  return Montgomery<4>::widen(ring_.add(reduce(a).words, reduce(b).words));
}

Integer PrimeField::sub(const Integer& a, const Integer& b) const {
  return Montgomery<4>::widen(ring_.sub(reduce(a).words, reduce(b).words));
}

Integer PrimeField::mul(const Integer& a, const Integer& b) const {
  return Montgomery<4>::widen(ring_.mul(a.words, ring_.to_form(b.words)));
}

Integer PrimeField::pow(const Integer& base, const Integer& exponent) const {
  return Montgomery<4>::widen(ring_.from_form(ring_.pow(ring_.to_form(base.words), exponent)));
}

unsigned PrimeField::two_adicity() const {
  unsigned adicity = 1;
  while (!modulus_.bit(adicity)) ++adicity;
  return adicity;
}

bool PrimeField::has_order(const Integer& root, unsigned log_order) const {
  return log_order == 0 ? root == 1 : pow(root, pow2(log_order - 1)) == modulus_ - 1;
}

}  // namespace nttforge
