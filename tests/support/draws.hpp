#pragma once

#include <random>

#include "generator/lowering/pass.hpp"

namespace nttforge {

/// Seeded random problems and schedules, from the whole of what is legal.
class Draws {
 public:
  explicit Draws(u64 seed) : random_(seed) {}

  /// As flags, so that a failure can be pasted into `nttforge verify`.
  std::string problem(unsigned max_log_n);

  /// With exactly `passes` passes, or as many as the size allows.
  Schedule schedule(const Shape& shape, const Target& target, unsigned passes);

 private:
  unsigned between(unsigned least, unsigned most) {
    return least + unsigned(random_() % (most - least + 1));
  }
  bool one_in(unsigned count) { return random_() % count == 0; }

  template <class Range>
  auto pick(const Range& choices) {
    return choices[random_() % choices.size()];
  }

  std::string moduli(unsigned log_order, bool allow_basis);
  std::string unchecked_problem(unsigned max_log_n);
  std::string lde_flags(unsigned log_blowup);
  std::string product_flags();
  std::string stride_and_root_flags(const Transform& tight, bool negacyclic);

  /// Changes `pass`, which is one of the schedule's, as far as the schedule stays legal.
  void vary(const Shape& shape, const Target& target, const Schedule& schedule, PassSchedule& pass);
  PassSchedule pass(const Shape& shape, const Target& target, unsigned start, unsigned bits,
                    bool two_legs);

  std::mt19937_64 random_;
};

}  // namespace nttforge
