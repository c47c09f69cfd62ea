#include "generator/search/prices.hpp"

namespace nttforge {

Prices prices_of(const WordClass& words) {
  const double reductions = words.headroom >= 16 ? 0.42 : words.headroom >= 4 ? 1 : 2;
  if (words.family == WordClass::Family::goldilocks) return {{5, 4}, {6, 0}, {7.5, 0}, {4, 0}};
  if (words.family == WordClass::Family::wide) return {{30, 132}, {24 + 17 * reductions, 0}};
  if (words.bytes == 4)
    return {words.shoup() ? InstructionMix{0, 2} : InstructionMix{3, 2.5}, {2 + reductions, 0}};
  if (words.fold_bit > 0) return {{4, 5}, {5.4, 0}};
  const InstructionMix twist = words.headroom >= 8 ? InstructionMix{3, 7}
                               : words.shoup()     ? InstructionMix{5, 8}
                                                   : InstructionMix{14, 10};
  return {twist, {4 + 4 * reductions, 0}};
}

InstructionMix twist_price(const WordClass& words, unsigned piece_bits) {
  InstructionMix price = prices_of(words).twist;
  // Each round that pieces save is eight wide multiplies and a narrow one.
  if (piece_bits > 0) price.multiplies -= 8.5 * (7 - (8 >> piece_bits));
  return price;
}

}  // namespace nttforge
