// The generator's side of a field. It turns operations into statements on single registers, and
// proves as it goes that no value outgrows its register.
#pragma once

#include "generator/math/prime_field.hpp"
#include "generator/problem/transform.hpp"

namespace nttforge {

/// One line of a kernel, which templates/pass/statements.j2 prints by its kind.
struct Statement {
  const char* kind;
  unsigned a;             ///< The register that it sets.
  unsigned b = 0;         ///< A second register, or a twiddle's number.
  unsigned constant = 0;  ///< A multiple of the modulus, or an exponent of two.
};

/// Works on the registers x[0], x[1], ... Bounds are multiples of the modulus.
class Arithmetic {
 public:
  virtual ~Arithmetic() = default;

  /// The registers have been filled with words below `bound`.
  virtual void assume(unsigned bound) = 0;

  /// A product that `feeds_transform` may be left in whatever form the transform starts from.
  virtual void twist(unsigned reg, unsigned twiddle, bool feeds_transform) = 0;

  /// The constant transform. Bit i of a place in `regs` is the ith input bit from the top, and
  /// becomes the ith output bit from the bottom.
  virtual void transform(const std::vector<unsigned>& regs, bool inverse) = 0;

  /// Multiplies x[reg] by held[reg].
  virtual void pointwise(unsigned reg) = 0;

  /// Makes every register a word below `limit`; returns the largest bound among them.
  virtual unsigned settle(unsigned limit) = 0;

  std::vector<Statement> take_statements() { return std::exchange(statements_, {}); }

 protected:
  void write(Statement statement) { statements_.push_back(statement); }

 private:
  std::vector<Statement> statements_;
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

  const char* function;

  /// How templates/check/contracts.j2 calls it, and what its result r is congruent to:
  ///   unary: factor a;  binary, twiddle: factor a b;  a, b: a + factor b, left in that operand;
  ///   multiples: factor b times the sum of a's pieces, of which there are `constant`.
  const char* form;
  unsigned constant;  ///< 0 for none.
  Range a, b, r;
  Integer factor = 1;
};

// The families. WordClass::of chooses among them.
WordClass goldilocks_words();
WordClass machine_words(unsigned bytes, unsigned headroom, unsigned fold_bit, unsigned fold_slack);
WordClass wide_words(Field field, unsigned headroom);

}  // namespace nttforge
