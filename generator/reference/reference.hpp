// The CPU's answers. They share no code with the lowering, so that they can judge it.
#pragma once

#include "generator/problem/transform.hpp"
#include "generator/reference/words.hpp"

namespace nttforge {

/// What padding and guard words are filled with.
inline constexpr unsigned char poison = 0xa5;

/// The inputs of one call, laid out as `Transform::input` says.
struct Operands {
  Words in;
  Words in2;  ///< `multiply` only.

  /// Uniform below the input bound, with some values at its ends.
  static Operands random(const Transform& transform, u64 seed);
};

/// The whole output, by textbook radix-2 transforms on every core. Padding is poisoned.
Words reference_output(const Transform& transform, const Operands& operands);

/// One element of a buffer. `position` counts in stored order.
struct Element {
  u64 member;
  unsigned limb;
  u64 position;
};

/// One output straight from the definition, in O(n). Given `only`, it takes O(log n): the first
/// operand then counts as zero everywhere but at that position.
Integer direct_output(const Transform& transform, const Operands& operands, Element output,
                      std::optional<u64> only = std::nullopt);

/// The largest value that an input may hold.
Integer largest_input(const Shape& shape, const Integer& modulus);

}  // namespace nttforge
