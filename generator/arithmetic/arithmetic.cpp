#include "generator/arithmetic/arithmetic.hpp"

namespace nttforge {

std::unique_ptr<Arithmetic> Arithmetic::of(const Shape& shape, unsigned registers) {
  return shape.words.family == WordClass::Family::goldilocks
             ? goldilocks_arithmetic(shape.root_exponent, registers)
             : lazy_arithmetic(shape.words, registers);
}

std::vector<Contract> contracts_of(const WordClass& words, const PrimeField& field) {
  return words.family == WordClass::Family::goldilocks ? goldilocks_contracts(field)
                                                       : lazy_contracts(words, field);
}

}  // namespace nttforge
