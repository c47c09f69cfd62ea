#pragma once

#include <memory>
#include <nttforge/problem.hpp>

#include "generator/support.hpp"

namespace nttforge {

class Arithmetic;
class PrimeField;
struct Contract;
struct Shape;

struct NamedField {
  Field id;
  Integer modulus;
  u64 generator;  ///< Of the whole group. The field's usual roots are powers of it.
};

const NamedField& named_field(Field field);

/// The named field with this prime, or null.
const NamedField* find_named_field(const Integer& modulus);

/// What one thread issues.
struct InstructionMix {
  double adds = 0;        ///< Integer instructions other than multiplies.
  double multiplies = 0;  ///< In units of 32 x 32 -> 64 bits.

  /// In the time of adds, where a multiply takes four.
  double cycles() const { return adds + 4 * multiplies; }
  InstructionMix operator*(double count) const { return {count * adds, count * multiplies}; }
  void operator+=(InstructionMix more) { *this = {adds + more.adds, multiplies + more.multiplies}; }
};

/// All that the generator knows of an arithmetic. Moduli of one class share code and tuning.
/// generator/arithmetic fills in the record of each family.
struct WordClass {
  std::string_view family;  ///< Names its file in templates/field.
  unsigned bytes = 8;
  unsigned headroom = 1;         ///< A power of two: this many moduli fit in a word.
  std::optional<Field> field{};  ///< Set when the prime is written into the code.

  /// b if every modulus is 2^b - d with d < 2^(b - 32), as SEAL's 60-bit primes are, else 0. The
  /// top of a value then folds into the rest. This changes the code, but not the tuning key.
  unsigned fold_bit = 0;
  unsigned fold_slack = 0;  ///< Every d is below this many times 2^(b - 33): 1 or 2.

  unsigned twiddle_bytes = bytes;  ///< Twice that with a Shoup quotient, or a multiple that folds.
  unsigned step_bits = 1;          ///< Of the largest transform whose constant twiddles are cheap.
  unsigned best_step_bits = 1;     ///< Larger steps lose more to registers than they save.
  unsigned most_pieces = 1;

  // Bounds, as multiples of the modulus.
  unsigned twisted_bound = 2;  ///< On a twist's result.
  unsigned rest_bound = 2;     ///< On words that go to LDS or on to another pass.
  unsigned held_bound = 1;     ///< On the two factors of a pointwise product.
  unsigned factor_bound = 2;

  // Prices, counted in disassembly.
  InstructionMix twist{};
  InstructionMix butterfly{};  ///< With its share of the reductions.
  InstructionMix constant_twiddle{};
  InstructionMix step_end{};  ///< For each element.
  bool adds_carry = false;    ///< Most adds make a carry, which only one of two pipes can.
  unsigned temporaries = 22;  ///< Registers, beside those for values and pieces.

  std::unique_ptr<Arithmetic> (*arithmetic)(const Shape& shape, unsigned registers) = nullptr;
  std::vector<Contract> (*contracts)(const WordClass& words, const PrimeField& field) = nullptr;

  static WordClass of(const std::vector<Integer>& moduli, unsigned bytes);

  /// The classes of this name that moduli of this width may fall into.
  std::vector<WordClass> for_all_primes_of(unsigned bits) const;

  /// "goldilocks", "bn254", or "u64x16" for 64-bit words with room for 16 q.
  std::string name() const;

  /// Products carry a factor 1 / 2^montgomery_bits.
  unsigned montgomery_bits() const { return 8 * bytes; }

  /// Whether one instruction can load a word with a cache hint, or several as a vector.
  bool is_machine_word() const { return bytes <= 8; }

  /// For each thread, whose values may take 128 registers.
  unsigned most_elements() const { return std::min(64U, 128 * 4 / bytes); }
};

}  // namespace nttforge
