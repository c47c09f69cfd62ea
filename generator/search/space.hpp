// The schedules of a transform. The space is all that is legal; a search starts from the usual part
// of it, and from whatever a restriction names.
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

/// A pass's legs and its block: its threads, its elements and whether it loops.
struct Frame {
  Split legs;
  PassSchedule block;
};

/// For one thread.
class Space {
 public:
  /// What will choose among the schedules.
  enum class Evidence { model, device };

  Space(const Transform& transform, const Target& target, Restriction restriction = {},
        Evidence evidence = Evidence::model);

  const Shape& shape() const { return shape_; }
  const Target& target() const { return target_; }
  const Restriction& restriction() const { return restriction_; }

  /// The ways to cut the transform into passes. Some may have a span with no legal variant.
  std::vector<Split> splits() const;

  /// The model's choice of so many passes for `span`, among all its cuts.
  std::optional<Split> best_split(Span span, unsigned passes) const;

  /// The usual ones, or `all` that may be legal.
  std::vector<Frame> frames(Span span, bool all = false) const;

  /// With usual values on the other axes. The fastest come first.
  std::vector<Variant> variants(Span span, const std::vector<Frame>& frames,
                                std::size_t most = -1) const;

  /// The passes that differ from `pass` on one axis. The fastest come first.
  std::vector<Variant> neighbours(Span span, const PassSchedule& pass) const;

  /// What the axes need to know of a legal pass.
  Situation situation(Span span, const PassSchedule& pass) const;

  /// A schedule that the cost model likes, from a few of the variants.
  Schedule heuristic() const;

  /// The cost model's milliseconds for a legal pass.
  double predict(Span span, const PassSchedule& pass) const;

  /// Whether `schedule` is legal, and within the restriction.
  bool contains(const Schedule& schedule) const;

 private:
  std::vector<unsigned> block_values(std::string_view name, u64 least, u64 most, bool all) const;
  std::vector<PassSchedule> blocks(Span span, const Split& legs, bool all) const;
  bool allows(Span span, const PassSchedule& pass) const;
  std::vector<Variant> rank(Span span, const std::vector<PassSchedule>& passes,
                            std::size_t most = -1) const;
  std::optional<Variant> descend(Span span, bool thorough) const;
  std::vector<Variant> descend_through(Span span, const std::vector<Frame>& frames,
                                       bool thorough) const;

  /// By the best variant that `descend` has found for each span; infinity if one has none.
  double time_of(const Split& split) const;

  const Transform& transform_;
  const Target& target_;
  Restriction restriction_;
  Evidence evidence_;
  bool wants_two_legs_ =
      restriction_.names("legs") || restriction_.names("slab") || restriction_.names("lag");
  const Shape& shape_ = transform_.shape;
  mutable std::map<Span, std::optional<Variant>> best_known_;
  mutable u64 effort_ = 0;  ///< Counted, not timed, so that every machine makes the same choice.
};

}  // namespace nttforge
