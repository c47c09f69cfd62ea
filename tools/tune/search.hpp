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
  /// An ordinary search ends when no pass has an untried shape or a better neighbour. An exhaustive
  /// one goes on through the neighbours of every pass that it has tried.
  Search(const Space& space, bool exhaustive);

  /// Seeds are proposed first.
  void seed(const Schedule& schedule) { seeds_.push_back(schedule); }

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
    std::map<PassSchedule, PassSchedule> parents;  ///< Of those proposed as neighbours.
    std::optional<PassSchedule> leader;
    std::optional<std::vector<Variant>> around_leader;
    std::set<PassSchedule> expanded;
    std::vector<Variant> further;
    unsigned turns = 0;
  };

  /// What one kind of change, such as "+preload", has done to the passes that it was tried on.
  struct Lesson {
    double log_ratio_sum = 0;
    double count = 0;
  };

  SpanState& state(Span span);
  double expected_time(const Split& split);
  std::optional<Schedule> assemble(const Split& split);
  bool claim(const Schedule& schedule);

  std::optional<Schedule> recombine();
  std::optional<Schedule> open_split(double margin);
  std::optional<Schedule> vary(const Split& split, double margin);
  std::optional<PassSchedule> next_variant(Span span, double margin);
  std::optional<PassSchedule> next_neighbour(Span span, double margin);
  std::optional<PassSchedule> next_further(Span span);
  void charge(Span span, const PassSchedule& pass, double milliseconds);

  const Space& space_;
  bool exhaustive_;
  std::deque<Schedule> seeds_;
  std::vector<Split> unopened_;
  std::map<Split, double> opened_;  ///< The best time of each; infinity until it has one.
  std::map<Span, SpanState> spans_;
  std::map<std::string, Lesson> lessons_;
  std::set<Schedule> proposed_;
  std::map<Schedule, double> results_;
  double measured_total_ = 0;
  double modelled_total_ = 0;
  unsigned proposals_ = 0;
  unsigned variations_ = 0;
};

}  // namespace nttforge
