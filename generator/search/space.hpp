// The schedules that are worth considering for a transform.
#pragma once

#include "generator/search/cost_model.hpp"
#include "generator/search/restriction.hpp"
#include "generator/search/splits.hpp"

namespace nttforge {

/// A legal pass, with the cost model's time for it.
struct Variant {
  PassSchedule schedule;
  double milliseconds;
};

class Space {
 public:
  /// What will choose among the schedules.
  enum class Evidence { model, device };

  Space(const Transform& transform, const Target& target, Restriction restriction = {},
        Evidence evidence = Evidence::model);

  /// The ways to cut the transform into passes. Some may have a span with no legal variant.
  std::vector<Split> splits() const;

  /// Every tile shape for `span`, with usual values on the other axes. The fastest come first.
  std::vector<Variant> variants(Span span) const;

  /// The passes that differ from `pass` on one axis. The fastest come first.
  std::vector<Variant> neighbours(Span span, const PassSchedule& pass) const;

  /// The schedule that the cost model likes best.
  Schedule heuristic() const;

  /// The cost model's milliseconds for a legal pass.
  double predict(Span span, const PassSchedule& pass) const;

  /// Whether `schedule` is legal, and within the restriction.
  bool contains(const Schedule& schedule) const;

 private:
  bool allows(const PassSchedule& pass) const;
  unsigned resident_blocks(Span span, const PassSchedule& pass) const;
  std::vector<Variant> rank(Span span, std::vector<PassSchedule> passes) const;

  const Transform& transform_;
  const Target& target_;
  Restriction restriction_;
  bool tries_unmeasured_;
};

}  // namespace nttforge
