#pragma once

#include <nttforge/problem.hpp>

#include "generator/support.hpp"

namespace nttforge {

struct NamedField {
  Field id;
  Integer modulus;
  u64 generator;  ///< Of the whole group. The field's usual roots are powers of it.
};

const NamedField& named_field(Field field);

/// The named field with this prime, or null.
const NamedField* find_named_field(const Integer& modulus);

/// The arithmetic that a set of moduli needs. Moduli of one class share code and tuning.
struct WordClass {
  enum class Family {
    goldilocks,  ///< Its roots of order up to 64 are powers of two.
    word,        ///< Any primes that fit a machine word; they are launch arguments.
    wide,        ///< One 256-bit prime.
  };

  Family family = Family::goldilocks;
  unsigned bytes = 8;
  unsigned headroom = 1;         ///< A power of two: this many moduli fit in a word.
  std::optional<Field> field{};  ///< Set when the prime is written into the code.

  /// b if every modulus is 2^b - d with d < 2^(b - 32), as SEAL's 60-bit primes are, else 0. The
  /// top of a value then folds into the rest. This changes the code, but not the tuning key.
  unsigned fold_bit = 0;
  unsigned fold_slack = 0;  ///< Every d is below this many times 2^(b - 33): 1 or 2.

  static WordClass of(const std::vector<Integer>& moduli, unsigned bytes);

  /// The classes of this name that moduli of this width may fall into.
  std::vector<WordClass> for_all_primes_of(unsigned bits) const;

  /// "goldilocks", "bn254", or "u64x16" for 64-bit words with room for 16 q.
  std::string name() const;

  /// Products carry a factor 1 / 2^montgomery_bits.
  unsigned montgomery_bits() const { return 8 * bytes; }

  /// Whether a stored twiddle has a second word: its Shoup quotient, or a multiple if moduli fold.
  bool shoup() const { return family == Family::word && headroom > 1; }
  unsigned twiddle_bytes() const { return shoup() ? 2 * bytes : bytes; }
};

}  // namespace nttforge
