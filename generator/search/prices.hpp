// What the operations of each field cost in instructions.
#pragma once

#include "generator/problem/fields.hpp"

namespace nttforge {

/// What one thread issues.
struct InstructionMix {
  double adds = 0;        ///< Integer instructions other than multiplies.
  double multiplies = 0;  ///< In units of 32 x 32 -> 64 bits.
};

inline InstructionMix operator*(double count, InstructionMix mix) {
  return {count * mix.adds, count * mix.multiplies};
}

inline void operator+=(InstructionMix& total, InstructionMix more) {
  total = {total.adds + more.adds, total.multiplies + more.multiplies};
}

/// Counted in disassembly. A butterfly includes its share of the reductions.
struct Prices {
  InstructionMix twist;
  InstructionMix butterfly;
  InstructionMix constant_twiddle{};
  InstructionMix step_end{};  ///< For each element.
};

Prices prices_of(const WordClass& words);

/// A twist that cuts its operand into 2^piece_bits pieces.
InstructionMix twist_price(const WordClass& words, unsigned piece_bits);

}  // namespace nttforge
