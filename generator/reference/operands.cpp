#include <random>

#include "generator/parallel.hpp"
#include "generator/reference/reference.hpp"

namespace nttforge {
namespace {

Words random_words(const Transform& transform, u64 seed) {
  const Strided layout = transform.input();
  Words words(layout.span(), transform.shape.words.bytes);
  if (layout.stride != layout.tight_stride()) words.fill_bytes(poison);
  const u64 n = pow2(layout.log_size);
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
                          : layout.at(i >> layout.log_size, limb, i & (n - 1)),
                  value);
      }
    });
  }
  return words;
}

}  // namespace

Operands Operands::random(const Transform& transform, u64 seed) {
  return {random_words(transform, 2 * seed),
          transform.shape.op == Op::multiply ? random_words(transform, 2 * seed + 1) : Words{}};
}

}  // namespace nttforge
