#pragma once

#include "generator/memo.hpp"
#include "generator/problem/transform.hpp"
#include "generator/schedule.hpp"
#include "tuning_db/plan_text.hpp"

namespace nttforge {

/// Checks that an entry's flags, key and schedule agree with each other. Trials share their
/// problems and most of their passes, so it remembers both.
class EntryChecker {
 public:
  /// Throws InvalidInput.
  void check(const Entry& entry);

 private:
  Memo<std::string, std::pair<Shape, unsigned>> problems_;  ///< With the bucket.

  /// The table bytes of each legal pass, by the architecture and shape, and where the pass starts.
  Memo<std::tuple<std::string, unsigned, PassSchedule>, u64> passes_;
};

}  // namespace nttforge
