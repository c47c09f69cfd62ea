// Reads a call's batch and stride from the shape of an array.
#pragma once

#include <nttforge/nttforge.hpp>

#include "generator/support.hpp"

namespace nttforge {

struct Axis {
  std::int64_t size;
  std::int64_t stride;  ///< In items of the array.
};

struct ArrayLayout {
  u64 batch;
  u64 stride;  ///< In words of the plan; 0 if tight.

  bool operator==(const ArrayLayout&) const = default;

  /// For an array that holds transforms of `points`, and `limbs` of the plan's moduli. Throws
  /// InvalidInput, which starts with `name`.
  static ArrayLayout of(std::vector<Axis> axes, unsigned item_bytes, const Dimensions& plan,
                        u64 points, u64 limbs, std::string_view name);
};

/// The shape of the output for an input of `shape`.
std::vector<u64> output_shape(std::vector<u64> shape, const Dimensions& plan);

}  // namespace nttforge
