#pragma once

#include "generator/search/space.hpp"

namespace nttforge {

/// Walks through every legal pass that a space allows, without ever holding them all.
class EveryPass {
 public:
  /// One pass, and a split that has its span.
  struct Found {
    Split split;
    std::size_t index;
    PassSchedule pass;
  };

  explicit EveryPass(const Space& space);

  /// It may yet be illegal beside the others of its split.
  std::optional<Found> next();

 private:
  /// The choices are made in this order: stages, each stage's twiddles, each axis.
  struct Partial {
    PassSchedule pass;
    Split legs;
    std::size_t choices = 0;  ///< After its stages.
  };

  bool open_next_span();
  std::optional<Split> split_around(Span span) const;
  void add_stages(const Partial& partial);
  PassSchedule forgiving(const Partial& partial) const;
  void add_choices(const Partial& partial);

  const Space& space_;
  std::vector<Span> spans_;
  Span span_{};
  Split split_;
  std::vector<Partial> open_;
};

}  // namespace nttforge
