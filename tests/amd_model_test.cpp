// The cost model against what is known of a real RX 7900 XTX. docs/amd.md has the sources.
#include "generator/search/space.hpp"
#include "generator/search/traffic.hpp"
#include "runtime/calibration.hpp"
#include "tests/support/fixtures.hpp"
#include "tools/db/entry_checker.hpp"
#include "tools/tune/search.hpp"

namespace nttforge {
namespace {

/// One of Qingming's kernels, with what each thread does. Cycles are counted in its machine code.
struct ForeignKernel {
  unsigned log_threads;
  double bytes;
  double cycles;
  double run_bytes = 512;
  double lds_bytes = 0;  ///< Times the degree of each access's conflict.

  double milliseconds() const {
    constexpr double block = 256;
    const Target card = Target::named("gfx1100");
    const Service service =
        service_of(card, card.units, block * bytes * memory_cost(card, run_bytes), block * bytes,
                   block * cycles / card.adds_per_clock, block * lds_bytes);
    return double(pow2(log_threads)) / block / card.units *
           cycles_per_block(card.costs, service, 0, card.threads_per_unit / block) /
           card.gigahertz / 1e6;
  }
};

TEST(RadeonModel, GivesQingmingsMeasuredTimesWithinATenth) {
  const double ntt_512 = ForeignKernel{26, 32, 774, 512, 1064}.milliseconds();
  const double first_transpose = ForeignKernel{25, 64, 308, 256, 64}.milliseconds();
  const double second_transpose = ForeignKernel{25, 64, 618, 256, 64}.milliseconds();
  const std::vector<std::tuple<std::string, double, double>> rows{
      {"whole", 3 * ntt_512 + first_transpose + second_transpose, 19.19},
      {"transpose", first_transpose, (2.80 + 3.14) / 2},
      {"radix-2", ForeignKernel{26, 32, 209}.milliseconds(), 2.99},
      {"padding",
       ForeignKernel{18, 8, 2680}.milliseconds() + ForeignKernel{27, 9, 66}.milliseconds(), 1.87},
      {"fold", ForeignKernel{20, 48, 13934}.milliseconds(), 0.90}};
  for (const auto& [name, modelled, measured] : rows) {
    RecordProperty(name, formatted("{:.3f}", modelled));
    EXPECT_NEAR(modelled / measured, 1, 0.1) << name << ": " << modelled;
  }
}

TEST(RadeonModel, KeepsInTheCacheWhatTheCardDoes) {
  const Target card = Target::named("gfx1100");
  const auto memory_share_of_middle_pass = [&](unsigned log_n) {
    const Transform transform = transform_of(formatted("--log-n {} --order nr", log_n));
    const Pass pass = Pass::of(transform.shape, card, Schedule::parse("3,3").passes[0], 6);
    const Traffic traffic = Traffic::of(transform, card, pass, Work::of(transform, card, pass));
    return traffic.memory / (traffic.read + traffic.written);
  };
  EXPECT_LT(memory_share_of_middle_pass(23), 0.01);  // 64 MiB ran at the cache's speed
  EXPECT_GT(memory_share_of_middle_pass(24), 0.99);  // and 128 MiB at the memory's
  EXPECT_EQ(memory_cost(card, 32), 4);
}

TEST(RadeonModel, TakesTheLineAndTheCacheFromAProbe) {
  EXPECT_EQ(line_size({{32, 190}, {64, 380}, {128, 700}, {256, 740}, {512, 750}}), 128);
  EXPECT_EQ(line_size({{32, 1567}, {64, 2249}, {128, 2700}, {256, 2800}}), 64);
  EXPECT_EQ(usable_cache({{4 << 20, 3000}, {64 << 20, 1436}, {128 << 20, 782}}, 725), 64 << 20);
}

TEST(RadeonModel, SweepsSlabsBothWavesAndCacheHintsEarly) {
  const Transform transform =
      transform_of("--log-n 24 --op lde --log-blowup 3 --shift 7 --order nr");
  const Target card = Target::named("gfx1100");
  const Space space(transform, card, {}, Space::Evidence::device);
  Search search(space, false);
  std::string tried;
  for (int trial = 0; trial < 40; ++trial) {
    const Schedule schedule = search.propose().value();
    double milliseconds = 0;
    for (const Pass& pass : lower(transform.shape, card, schedule))
      milliseconds += estimate(transform, card, pass).milliseconds;
    search.report(schedule, milliseconds);
    tried += schedule.to_string() + '\n';
  }
  for (const char* sign : {"slab=", "wave=64", "evict /", "slab=[0-9]+\n", "lag="})
    EXPECT_THAT(tried, testing::ContainsRegex(sign));
}

TEST(UnlistedAmdTargets, GetOnlyWhatIsSafeEverywhere) {
  const Shape shape = transform_of("--log-n 12").shape;
  for (const char* arch : {"gfx1030", "gfx1102", "gfx1250"}) {
    const auto is_offered = [&](const char* schedule) {
      return is_legal(shape, Target::named(arch), Schedule::parse(schedule));
    };
    EXPECT_FALSE(is_offered("4,4,4 wave=64"));
    EXPECT_FALSE(is_offered("4+4,4"));
    EXPECT_TRUE(is_offered("4+4,4 slab=64"));
    EXPECT_NO_THROW(EntryChecker().check({arch, true, record_of("--log-n 12", "4+4,4 wave=64")}));
  }
}

}  // namespace
}  // namespace nttforge
