// The ways to cut a transform into passes, and a pass into legs.
#pragma once

#include "generator/lowering/walks.hpp"
#include "generator/schedule.hpp"
#include "generator/target.hpp"

namespace nttforge {

/// The run of stage bits that one pass or leg covers.
struct Span {
  unsigned start;
  unsigned bits;

  unsigned end() const { return start + bits; }
  auto operator<=>(const Span&) const = default;
};

using Split = std::vector<Span>;

Split split_of(const Schedule& schedule);

/// The slots that `span` transforms. Where it turns to a second walk, it meets the same ones.
unsigned slots_of(const Shape& shape, Span span);

std::vector<Split> splits_of(const Transform& transform, const Target& target);

/// `span` whole, and its cuts into two legs: `all` of them, or those that may pay.
std::vector<Split> legs_of(const Transform& transform, const Target& target, Span span, bool all);

}  // namespace nttforge
