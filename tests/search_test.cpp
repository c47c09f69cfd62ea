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
  /// Results come back a batch at a time, as from parallel compilers. What the sweep has no answer
  /// for does not count as a trial.
  double best_after(unsigned trials, bool reversed) const {
    const Space space(transform_, target_);
    Search search(space, false);
    search.seed(space.heuristic());
    std::set<Schedule> proposed;
    double best = INFINITY;
    for (std::size_t before = 1; trials > 0 && proposed.size() != before;) {
      before = proposed.size();
      std::vector<Schedule> batch;
      for (std::optional<Schedule> next; batch.size() < 16 && (next = search.propose());)
        batch.push_back(*next);
      if (reversed) std::ranges::reverse(batch);
      for (const Schedule& schedule : batch) {
        EXPECT_TRUE(proposed.insert(schedule).second) << schedule.to_string();
        const double time = replay_.milliseconds(schedule);
        search.report(schedule, time);
        if (trials == 0 || std::isinf(time)) continue;
        best = std::min(best, time);
        --trials;
      }
    }
    return best;
  }

  /// How often the best of so many random picks from the sweep is as fast as `time`.
  double chance_of(double time, unsigned picks) const {
    const auto slower = std::ranges::count_if(
        sweep_, [&](const Entry& entry) { return entry.record.milliseconds > time * (1 + 1e-9); });
    return 1 - std::pow(double(slower) / double(sweep_.size()), picks);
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

TEST_F(Searching, BeatsAsManyRandomPicksInEitherOrder) {
  for (const bool reversed : {false, true}) {
    const double best = best_after(50, reversed);
    EXPECT_LT(chance_of(best, 50), 0.25) << best / recorded_best() << " times the best";
  }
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

Restriction restriction_of(std::string_view axes) {
  Restriction restriction;
  for (const auto axis : split(axes, " ")) restriction.add(axis);
  return restriction;
}

/// Every pass that an exhaustive search tries, with where it starts.
std::set<std::pair<unsigned, PassSchedule>> passes_tried(const Space& space) {
  Search search(space, true);
  search.seed(space.heuristic());
  std::set<std::pair<unsigned, PassSchedule>> tried;
  while (const auto schedule = search.propose()) {
    for (std::size_t i = 0; const Span span : split_of(*schedule))
      tried.emplace(span.start, schedule->passes[i++]);
    // Some fail, and most look hopeless, which must not hide what lies behind them.
    search.report(*schedule, tried.size() % 5 == 0 ? INFINITY : double(tried.size()));
  }
  return tried;
}

TEST(ExhaustiveSearch, TriesEveryLegalPass) {
  const Transform transform = transform_of("--log-n 4 --order nr");
  const Target target = Target::named("sm_90");
  const Space space(
      transform, target,
      restriction_of("legs=1 threads=2,8,64 twiddles=table form=native registers=0 early=off "
                     "direct=off preload=off evict=off vector=off ahead=0 lds=linear,swizzled"));
  // By brute force: the bits of `cuts` say where stages end.
  std::set<std::pair<unsigned, PassSchedule>> legal;
  for (unsigned start = 0; start < 4; ++start) {
    for (unsigned cuts = 1; cuts < pow2(4 - start); ++cuts) {
      PassSchedule pass;
      for (unsigned rest = cuts; rest != 0; rest >>= pass.stages.back().bits)
        pass.stages.push_back({unsigned(std::countr_zero(rest)) + 1});
      for (unsigned choice = 0; choice < 3 * 7 * 2; ++choice) {
        pass.threads = std::array{2, 8, 64}.at(choice % 3);
        pass.elements = 1U << (choice / 3 % 7);
        pass.lds = choice < 21 ? LdsStyle::linear : LdsStyle::swizzled;
        if (if_legal([&] { return Pass::of(transform.shape, target, pass, start); }))
          legal.emplace(start, pass);
      }
    }
  }
  EXPECT_GT(legal.size(), 200);
  EXPECT_TRUE(passes_tried(space) == legal);
}

TEST(Space, IsWidenedByWhatARestrictionNames) {
  const Target target = Target::named("sm_90");
  const auto first_choice = [&](std::string_view flags, std::string_view axes) {
    const Transform transform = transform_of(flags);
    return Space(transform, target, restriction_of(axes)).heuristic();
  };
  const auto radices = [&](std::string_view flags) {
    std::multiset<unsigned> bits;
    for (const PassSchedule& pass : first_choice(flags, "radix=64").passes) {
      for (const Stage& stage : pass.stages) bits.insert(stage.bits);
    }
    return bits;
  };
  EXPECT_EQ(radices("--log-n 18"), std::multiset<unsigned>({6, 6, 6}));
  EXPECT_EQ(radices("--log-n 20"), std::multiset<unsigned>({2, 6, 6, 6}));
  for (const PassSchedule& pass : first_choice("--log-n 20", "elements=2 threads=16").passes)
    EXPECT_EQ(pass.threads * pass.elements, 32);
  EXPECT_EQ(first_choice("--log-n 12", "passes=4").passes.size(), 4);
  EXPECT_TRUE(first_choice("--log-n 12", "legs=2").passes[0].waits());
  EXPECT_EQ(first_choice("--log-n 18 --batch 64", "slab=100").passes[0].slab, 100);
  EXPECT_THAT(refusal_of([&] { first_choice("--log-n 20", "passes=1 legs=1"); }),
              HasSubstr("no schedule"));
}

TEST(Heuristic, LosesLittleByNotRankingEveryVariant) {
  const Target target = Target::named("sm_90");
  for (const char* flags :
       {"--field babybear --log-n 22 --batch 32 --order nr", "--log-n 19 --batch 100 --order rr"}) {
    const Transform transform = transform_of(flags);
    const Space space(transform, target);
    const Schedule schedule = space.heuristic();
    ASSERT_EQ(schedule.passes.size(), 1);
    const Span span = split_of(schedule)[0];
    EXPECT_LT(space.predict(span, schedule.passes[0]),
              1.02 * space.variants(span, space.frames(span))[0].milliseconds)
        << flags;
  }
}

TEST(Space, OffersUnmeasuredLegsOnlyToTheCardOrOnRequest) {
  const Transform transform = transform_of("--log-n 16 --batch 1024");
  const Target target = Target::named("gfx1100");
  const Schedule two_legs = Schedule::parse("4,4+4,4");
  const auto offers = [&](const char* axis, Space::Evidence evidence) {
    return Space(transform, target, restriction_of(axis), evidence).contains(two_legs);
  };
  EXPECT_FALSE(offers("threads=256", Space::Evidence::model));
  EXPECT_TRUE(offers("threads=256", Space::Evidence::device));
  EXPECT_TRUE(offers("legs=2", Space::Evidence::model));
}

}  // namespace
}  // namespace nttforge
