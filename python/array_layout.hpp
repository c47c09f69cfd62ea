// Reads a call's batch and stride from the shape of an array.
#pragma once

#include <nttforge/nttforge.hpp>

#include "generator/support.hpp"

namespace nttforge {

struct ArrayAxis {
  std::int64_t size;
  std::int64_t stride;  ///< In items of the array.
};

/// What one array of a call must hold.
struct Side {
  Layout layout;
  u64 points;
  u64 limbs;
  bool has_limb_axis;
  u64 flat_batch;  ///< That of an array with a single axis.
  unsigned word_bytes;
};

struct ArrayLayout {
  u64 batch;
  u64 stride;  ///< In words of the plan; 0 if tight.

  bool operator==(const ArrayLayout&) const = default;

  /// Throws InvalidInput, which starts with `name`.
  static ArrayLayout of(std::vector<ArrayAxis> axes, unsigned item_bytes, const Side& side,
                        std::string_view name);
};

/// The shape of the output for an input of `shape`.
std::vector<u64> output_shape(std::vector<u64> shape, const Dimensions& plan);

}  // namespace nttforge
