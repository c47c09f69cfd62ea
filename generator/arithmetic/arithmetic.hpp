// The generator's side of a field: it writes calls to the field's template, and proves as it goes
// that no value outgrows its register.
#pragma once

#include <functional>
#include <memory>
#include <utility>

#include "generator/math/prime_field.hpp"
#include "generator/problem/transform.hpp"

namespace nttforge {

/// Writes statements on the registers x[0], x[1], ... Bounds are multiples of the modulus.
class Arithmetic {
 public:
  static std::unique_ptr<Arithmetic> of(const Shape& shape, unsigned registers);
  virtual ~Arithmetic() = default;

  /// The registers have been filled with words below `bound`.
  virtual void assume(unsigned bound) = 0;

  /// A product that `feeds_transform` may be left in whatever form the transform starts from.
  virtual void twist(unsigned reg, const std::string& twiddle, bool feeds_transform) = 0;

  /// The constant transform. Bit i of a place in `regs` is the ith input bit from the top, and
  /// becomes the ith output bit from the bottom.
  virtual void transform(const std::vector<unsigned>& regs, bool inverse) = 0;

  /// Multiplies x[reg] by held[reg]. Both have been settled to their `factor_bound`.
  virtual void pointwise(unsigned reg) = 0;

  /// Makes every register a word below `limit`; returns the largest bound among them.
  virtual unsigned settle(unsigned limit) = 0;

  /// The limit on words that go to LDS or on to another pass.
  virtual unsigned rest_bound(bool twists_last) const = 0;
  virtual unsigned factor_bound(bool held) const = 0;

  void write(std::string statement) { statements_.push_back(std::move(statement)); }
  std::vector<std::string> take_statements() { return std::exchange(statements_, {}); }

 private:
  std::vector<std::string> statements_;
};

/// One function of a field's template, with the contract that `Arithmetic` relies on.
struct Contract {
  /// The values from `low` up to `high`, exclusive. A negative `low` is in two's complement.
  struct Range {
    std::string type;
    unsigned bytes;
    Integer low;
    Integer high;
  };

  std::string statement;  ///< Sets r from a and b.
  Range a;
  Range b;
  Range r;
  std::function<Integer(const Integer& a, const Integer& b)> residue;  ///< What r is congruent to.
};

/// `field` must outlive the result.
std::vector<Contract> contracts_of(const WordClass& words, const PrimeField& field);

// The two kinds of arithmetic, which the functions above choose between.
std::unique_ptr<Arithmetic> goldilocks_arithmetic(unsigned root_exponent, unsigned registers);
std::vector<Contract> goldilocks_contracts(const PrimeField& field);
std::unique_ptr<Arithmetic> lazy_arithmetic(const WordClass& words, unsigned registers);
std::vector<Contract> lazy_contracts(const WordClass& words, const PrimeField& field);

}  // namespace nttforge
