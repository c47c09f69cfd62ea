// The time that no schedule of a transform can be expected to beat.
#pragma once

#include "generator/problem/transform.hpp"
#include "generator/target.hpp"

namespace nttforge {

struct Floor {
  double memory_ms;      ///< The fewest bytes, at the speed of a copy.
  double arithmetic_ms;  ///< The butterflies and twists alone, at the peak rates.

  static Floor of(const Transform& transform, const Target& target);

  double milliseconds() const { return std::max(memory_ms, arithmetic_ms); }
};

/// Radix-2 butterflies in one call. A coset of an LDE counts as one transform of n points.
double butterflies_of(const Transform& transform);

/// What a call must read and write once: its inputs and its output, without their padding.
double logical_bytes(const Transform& transform);

}  // namespace nttforge
