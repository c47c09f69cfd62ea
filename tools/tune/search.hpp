// Decides which schedule to try next. It knows nothing of compilers or devices.
#pragma once

#include <deque>
#include <map>
#include <set>

#include "tools/tune/every_pass.hpp"

namespace nttforge {

/// Passes take time independently, so each trial changes one pass of a known plan and charges the
/// difference to it. What a pass costs is then known for every plan that contains it.
class Search {
 public:
  /// An ordinary search ends when all that is untried is expected to be far slower than the best.
  /// An exhaustive one goes on until every legal pass has had a trial.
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
  /// What one kind of change, such as turning preloading on, has done wherever it was tried.
  struct Lesson {
    double log_ratio_sum = 0;
    double count = 0;
  };

  struct Neighbour {
    PassSchedule pass;
    double log_predicted_ratio;
    bool is_beyond_the_model;
    const Lesson* lesson;
  };

  /// How the tiles of one size and number of legs have fared.
  struct Family {
    unsigned proposed = 0;
    double error = 0;  ///< The least measured over predicted time; 0 until there is one.
  };
  using FamilyKey = std::array<std::size_t, 3>;
  static FamilyKey family_of(const PassSchedule& pass) {
    return {pass.threads, pass.elements, pass.legs().size()};
  }

  struct SpanState {
    std::vector<Variant> shapes;  ///< From Space::variants.
    std::map<PassSchedule, double> times;
    std::multimap<double, PassSchedule> by_time;
    std::set<PassSchedule> proposed;
    std::map<PassSchedule, std::vector<Neighbour>> neighbours;  ///< Untried ones, by parent.
    std::map<PassSchedule, PassSchedule> parents;  ///< Of those proposed as neighbours.
    std::map<FamilyKey, Family> families;
    unsigned turns = 0;

    const PassSchedule* leader() const {
      return by_time.empty() ? nullptr : &by_time.begin()->second;
    }

    /// The leader, else the model's choice.
    const PassSchedule* best() const {
      return by_time.empty() && !shapes.empty() ? &shapes.front().schedule : leader();
    }
  };

  SpanState& state(Span span);
  double expected_time(const Split& split);
  std::optional<Schedule> assemble(const Split& split);
  bool claim(const Schedule& schedule);

  std::optional<Schedule> recombine();
  std::optional<Schedule> refine();
  std::optional<Schedule> exhaust();
  std::optional<Schedule> open_split(double margin);
  std::optional<Schedule> vary(const Split& split, double margin);
  std::optional<PassSchedule> next_shape(Span span, double margin);
  std::optional<PassSchedule> next_variant(Span span, double margin);
  std::optional<PassSchedule> next_neighbour(Span span, double margin);
  std::optional<PassSchedule> next_neighbour(Span span, const PassSchedule& parent, double margin);
  void charge(Span span, const PassSchedule& pass, double milliseconds);

  const Space& space_;
  std::optional<EveryPass> every_pass_;
  bool has_run_dry_ = false;  ///< Until some span has a new leader, only `every_pass_` is left.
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
