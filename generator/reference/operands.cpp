#include <random>

#include "generator/parallel.hpp"
#include "generator/reference/reference.hpp"

namespace nttforge {
namespace {

Words random_words(const Transform& transform, const Strided& layout, u64 seed) {
  Words words(layout.span(), transform.shape.words.bytes);
  if (layout.stride != layout.tight_stride()) words.fill_bytes(poison);
  const u64 n = layout.points;
  for (unsigned limb = 0; limb < layout.limbs; ++limb) {
    const Integer largest = largest_input(transform.shape, transform.limbs[limb].modulus);
    const unsigned top = (largest.bit_width() - 1) / 64;
    parallel_for(layout.batch * n, 1 << 16, [&](u64 first, u64 end) {
      std::mt19937_64 random(seed * 0x9e3779b97f4a7c15 + first + limb);
      for (u64 i = first; i < end; ++i) {
        const u64 draw = random();
        Integer value;
        for (unsigned word = 0; word < top; ++word) value.words[word] = random();
        value.words[top] = u64(u128{draw} * largest.words[top] >> 64);
        if (draw % 32 == 0) value = draw % 64 == 0 ? largest : 0;
        const bool by_rows = layout.layout == Layout::interleaved;
        words.set(by_rows ? layout.at(i % layout.batch, limb, i / layout.batch)
                          : layout.at(i / n, limb, i % n),
                  value);
      }
    });
  }
  return words;
}

}  // namespace

Operands Operands::random(const Transform& transform, u64 seed) {
  Operands operands{random_words(transform, transform.input(), 2 * seed), {}, {}};
  if (transform.shape.op == Op::multiply)
    operands.in2 = random_words(transform, transform.second_input(), 2 * seed + 1);
  if (!transform.shape.in2_evaluated) return operands;

  Transform forward = transform;
  const Strided layout = transform.second_input();
  forward.shape.op = Op::forward;
  forward.shape.order = Order::nr;
  forward.shape.out_layout = layout.layout;
  forward.extent = {layout.batch, layout.limbs, layout.stride, layout.stride};
  Operands coefficients{std::move(operands.in2), {}, {}};
  operands.in2_evaluations = reference_output(forward, coefficients);
  operands.in2 = std::move(coefficients.in);
  return operands;
}

}  // namespace nttforge
