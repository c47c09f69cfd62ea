// The search against a sweep that was recorded on an H100, with no GPU.
#include "tools/tune/search.hpp"

#include <cmath>
#include <nlohmann/json.hpp>

#include "tests/support/fixtures.hpp"
#include "tuning_db/plan_text.hpp"

namespace nttforge {
namespace {

/// Answers for any schedule whose split and passes the sweep met, taking passes to be independent.
class Replay {
 public:
  Replay(const std::vector<Entry>& sweep, const Space& space) {
    std::vector<Record> trials(sweep.size());
    std::ranges::transform(sweep, trials.begin(), &Entry::record);
    sort_by(trials, [](const Record& trial) { return trial.milliseconds; });
    for (const Record& trial : trials) {
      const Schedule schedule = Schedule::parse(trial.schedule);
      fastest_.emplace(split_of(schedule), trial.milliseconds);
      std::map<Key, double> shares;
      double unexplained = trial.milliseconds;
      double total = 0;
      for (const Key& key : keys_of(schedule)) {
        times_.contains(key) ? unexplained -= times_.at(key)
                             : total += shares[key] = space.predict(key.first, key.second);
      }
      for (const auto& [key, share] : shares) times_[key] = unexplained * share / total;
    }
  }

  /// What was never recorded counts as a failure, and nothing beats its split's recorded best.
  double milliseconds(const Schedule& schedule) const {
    if (!fastest_.contains(split_of(schedule))) return INFINITY;
    double total = 0;
    for (const Key& key : keys_of(schedule))
      total += times_.contains(key) ? times_.at(key) : INFINITY;
    return std::max(total, fastest_.at(split_of(schedule)));
  }

 private:
  using Key = std::pair<Span, PassSchedule>;

  static std::vector<Key> keys_of(const Schedule& schedule) {
    std::vector<Key> keys;
    for (const Span span : split_of(schedule))
      keys.emplace_back(span, schedule.passes[keys.size()]);
    return keys;
  }

  std::map<Key, double> times_;
  std::map<Split, double> fastest_;
};

class Searching : public testing::Test {
 protected:
  /// Results come back a batch at a time, as from parallel compilers.
  double best_after(unsigned trials, bool reversed) const {
    const Space space(transform_, target_);
    Search search(space, false);
    search.seed(space.heuristic());
    std::set<Schedule> proposed;
    for (std::size_t before = 1; proposed.size() < trials && proposed.size() != before;) {
      before = proposed.size();
      std::vector<Schedule> batch;
      for (std::optional<Schedule> next; batch.size() < 16 && (next = search.propose());)
        batch.push_back(*next);
      if (reversed) std::ranges::reverse(batch);
      for (const Schedule& schedule : batch) {
        EXPECT_TRUE(proposed.insert(schedule).second) << schedule.to_string();
        search.report(schedule, replay_.milliseconds(schedule));
      }
    }
    return replay_.milliseconds(search.best(1).at(0));
  }

  double recorded_best() const {
    return std::ranges::min(sweep_, {},
                            [](const Entry& entry) { return entry.record.milliseconds; })
        .record.milliseconds;
  }

  const std::vector<Entry> sweep_ = parse_plan_text(read_file(
      environment("NTTFORGE_TEST_SWEEP").value_or(NTTFORGE_SOURCE "/tests/data/sweep.jsonl")));
  const Transform transform_ = transform_of(sweep_.at(0).record.problem);
  const Target target_ = Target::named(sweep_.at(0).arch);
  const Replay replay_{sweep_, Space(transform_, target_)};
};

TEST_F(Searching, FindsTheBestInAFractionOfTheTrialsInEitherOrder) {
  const double forwards = best_after(400, false);
  const double backwards = best_after(400, true);
  EXPECT_LT(forwards, 1.03 * recorded_best());
  EXPECT_NEAR(backwards / forwards, 1, 0.02);
  RecordProperty("ratio",
                 formatted("{} {}", forwards / recorded_best(), backwards / recorded_best()));
}

TEST_F(Searching, StartsFromAModelWhoseFirstChoiceIsCloseToTheBest) {
  const auto predicted = [&](const Entry& entry) {
    const auto resources = nlohmann::json::parse(entry.record.kernels);
    double total = 0;
    for (std::size_t i = 0; const Pass& pass : lower(transform_.shape, target_,
                                                     Schedule::parse(entry.record.schedule))) {
      total += estimate(transform_, target_, pass, Resources{resources[i][0], resources[i][2]})
                   .milliseconds;
      ++i;
    }
    return total;
  };
  std::map<double, double> measured_by_prediction;
  for (const Entry& entry : sweep_)
    measured_by_prediction.emplace(predicted(entry), entry.record.milliseconds);
  EXPECT_LT(measured_by_prediction.begin()->second, 1.15 * recorded_best());
}

TEST(ExhaustiveSearch, TriesEveryCombinationThatARestrictionLeaves) {
  Restriction restriction;
  for (const char* axis :
       {"passes=1", "threads=64,128", "elements=8", "radix=8", "twiddles=table", "form=native",
        "registers=0", "early=off", "direct=off", "evict=off", "vector=off", "ahead=0"}) {
    restriction.add(axis);
  }
  const Transform transform = transform_of("--log-n 6");
  const Target target = Target::named("sm_90");
  const Space space(transform, target, restriction);
  Search search(space, true);
  search.seed(space.heuristic());
  unsigned trials = 0;
  while (const auto schedule = search.propose()) search.report(*schedule, ++trials);
  EXPECT_EQ(trials, 2 * 3 * 2);  // threads, LDS layouts, preloading
}

TEST(Space, OffersUnmeasuredChainsOnlyToTheCardOrOnRequest) {
  const Transform transform = transform_of("--log-n 16 --batch 1024");
  const Target target = Target::named("gfx1100");
  const Schedule chained = Schedule::parse("4,4+4,4");
  const auto offers = [&](const char* axis, Space::Evidence evidence) {
    Restriction restriction;
    restriction.add(axis);
    return Space(transform, target, restriction, evidence).contains(chained);
  };
  EXPECT_FALSE(offers("threads=256", Space::Evidence::model));
  EXPECT_TRUE(offers("threads=256", Space::Evidence::device));
  EXPECT_TRUE(offers("legs=2", Space::Evidence::model));
}

}  // namespace
}  // namespace nttforge
