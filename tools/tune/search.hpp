// Decides which schedule to try next. It knows nothing of compilers or devices.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "generator/search/space.hpp"

namespace nttforge {

/// Passes take time independently, so each trial changes one pass of a known plan and charges the
/// difference to it. What a pass costs is then known for every plan that contains it.
class Search {
 public:
  /// The `seeds`, of which there is at least one, are tried first.
  Search(const Space& space, const std::vector<Schedule>& seeds);

  /// Empty if there is nothing to try until more results come in.
  std::optional<Schedule> propose();

  /// Infinity for a schedule that failed.
  void report(const Schedule& schedule, double milliseconds);

  /// The fastest first.
  std::vector<Schedule> best(std::size_t count) const;

 private:
  struct SpanState {
    std::vector<Variant> shapes;  ///< From Space::variants.
    std::map<PassSchedule, double> times;
    std::set<PassSchedule> proposed;
    std::optional<PassSchedule> leader;
    std::vector<Variant> around_leader;
    unsigned turns = 0;
  };

  SpanState& state(Span span);
  double expected_time(const Split& split);
  std::optional<Schedule> assemble(const Split& split);
  bool claim(const Schedule& schedule);

  std::optional<Schedule> recombine();
  std::optional<Schedule> open_split();
  std::optional<Schedule> vary(const Split& split);
  std::optional<PassSchedule> next_variant(Span span);

  const Space& space_;
  std::deque<Schedule> seeds_;
  Split first_split_;
  std::vector<Split> unopened_;
  std::map<Split, double> opened_;  ///< The best time of each, once it has one.
  std::map<Span, SpanState> spans_;
  std::set<Schedule> proposed_;
  std::map<Schedule, double> results_;
  double measured_total_ = 0;
  double modelled_total_ = 0;
  unsigned proposals_ = 0;
  unsigned variations_ = 0;
};

}  // namespace nttforge
