// The schedules that a plan holds for calls of other sizes than its own.
#pragma once

#include "runtime/loader.hpp"

namespace nttforge {

struct CallSizes {
  /// Its kernels list items, so it serves a call with or without them.
  struct Other {
    Choice choice;
    unsigned listed_items = few_items;
  };

  /// By the batch bucket of a call's count of transforms, the last for all beyond. An empty entry
  /// stands for the plan's own schedule.
  using Table = std::vector<std::optional<std::size_t>>;

  std::vector<Other> others;
  Table batches;
  Table singles;  ///< For many limbs or items with one transform each, which cannot share a block.

  /// Few schedules, among which each size finds one that is about as fast as what `choose` gives
  /// it.
  static CallSizes of(const Transform& transform, const Target& target, const Schedule& own,
                      const std::function<Choice(const Transform&)>& choose);

  std::optional<std::size_t> other_for(const Extent& own, const Call& call) const;
};

}  // namespace nttforge
