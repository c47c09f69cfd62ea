// The one rule by which the tuner, `db merge` and the loader choose among timed records.
#pragma once

#include "tuning_db/record.hpp"

namespace nttforge {

/// A record, and how it stands to the problem and the card at hand. Rivals for one place in a
/// database differ in none of these.
struct Contender {
  const Record& record;
  unsigned bucket_distance = 0;
  bool is_shipped = false;
  bool is_of_another_card = false;
};

/// In order: measured before estimated, the nearer batch, clean before noisy, the user's before the
/// shipped, this card's before another's; then the faster if the times compare, and else the newer.
inline bool outranks(const Contender& a, const Contender& b) {
  const auto standing = [](const Contender& of) {
    return std::tuple{of.record.outcome != Outcome::measured, of.bucket_distance,
                      of.record.is_noisy(), of.is_shipped, of.is_of_another_card};
  };
  if (standing(a) != standing(b)) return standing(a) < standing(b);
  const Record& x = a.record;
  const Record& y = b.record;
  const bool times_compare =
      x.problem == y.problem && x.device == y.device && x.toolchain == y.toolchain;
  if (times_compare && x.milliseconds != y.milliseconds) return x.milliseconds < y.milliseconds;
  return std::tie(x.date, x.schedule) > std::tie(y.date, y.schedule);
}

}  // namespace nttforge
