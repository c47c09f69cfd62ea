// The CPU's answers. They share no code with the lowering, so that they can judge it.
#pragma once

#include <map>

#include "generator/problem/input_range.hpp"
#include "generator/reference/words.hpp"

namespace nttforge {

/// What padding and guard words are filled with.
inline constexpr unsigned char poison = 0xa5;

/// The inputs of one call, laid out as `Transform::input` says.
struct Operands {
  Words in;
  Words in2;                ///< `multiply` only, and always coefficients.
  Words in2_evaluations{};  ///< The same transformed, if that is what the call takes.

  const Words& second() const { return in2_evaluations.size() > 0 ? in2_evaluations : in2; }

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

/// One output straight from the definition, in O(n).
Integer direct_output(const Transform& transform, const Operands& operands, Element output);

/// The non-zero elements of one transform's input, by stored position. A product takes it
/// for both operands, but only its first element for a second one that holds evaluations.
using SparseInput = std::map<u64, Integer>;

/// The same as `direct_output`, in O(log n) for each element of `input`.
Integer sparse_output(const Transform& transform, const SparseInput& input, unsigned limb,
                      u64 position);

}  // namespace nttforge
