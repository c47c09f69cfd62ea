#include "tools/bench/bench.hpp"

#include <nlohmann/json.hpp>

#include "generator/search/floor.hpp"
#include "runtime/calibration.hpp"
#include "tests/support/fixtures.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

TEST(Batches, DoubleUntilLongEnoughAndStopOnceTheWindowIsQuiet) {
  unsigned batches = 0;
  const Timing timing = time_in_batches({.min_secs = 0}, [&](unsigned calls) {
    if (calls == 16) ++batches;
    return std::vector<double>(calls, batches < 6 ? 1 + 0.1 * batches : 1);
  });
  EXPECT_EQ(timing.calls_per_batch, 16);
  EXPECT_EQ(timing.batches, 4 + 10);  // one batch of 16 went to finding that size
  EXPECT_FALSE(timing.noise_timeout);
  EXPECT_EQ(timing.samples.percentile(95), 1);
}

TEST(Batches, GiveUpOnNoiseThatStays) {
  unsigned batches = 0;
  const Timing timing = time_in_batches(
      {.min_secs = 0, .noise_timeout_secs = 0.05},
      [&](unsigned calls) { return std::vector<double>(calls, ++batches % 2 == 0 ? 18 : 22); });
  EXPECT_TRUE(timing.noise_timeout);
  EXPECT_NEAR(timing.noise, 0.1 * std::sqrt(10.0 / 9), 1e-9);
}

TEST(Temperature, IsRaisedAwaitedOrGivenUpOn) {
  double degrees = 45;
  EXPECT_TRUE(reach_temperature(
      {}, [&] { return degrees; }, [&] { ++degrees; }));
  EXPECT_EQ(degrees, 50);
  degrees = 64;
  EXPECT_TRUE(reach_temperature(
      {}, [&] { return degrees--; }, [] { FAIL(); }));
  EXPECT_LE(degrees, 60);
  EXPECT_FALSE(reach_temperature(
      {.max_warming_secs = 0.01}, [] { return 30; }, [] {}));
  EXPECT_TRUE(reach_temperature(
      {}, [] { return std::nullopt; }, [] { FAIL(); }));
}

TEST(Floors, CountASecondTripOnlyForWhatOverflowsTheCache) {
  const Target target = Target::named("sm_90");
  const auto trips = [&](const char* flags) {
    const Transform transform = transform_of(flags);
    return Floor::of(transform, target).memory_ms * 1e6 * target.gigabytes_per_second /
           logical_bytes(transform);
  };
  EXPECT_DOUBLE_EQ(trips("--log-n 20 --batch 128"), 1);
  EXPECT_DOUBLE_EQ(trips("--log-n 27"), 2);
  EXPECT_DOUBLE_EQ(trips("--log-n 17 --batch 333 --layout interleaved"), 2);
  EXPECT_EQ(butterflies_of(transform_of("--log-n 4 --batch 3 --op multiply")), 3 * 3 * 32);
}

TEST(Floors, FollowTheCardsOwnClockUnitsAndMemory) {
  const auto floor_on = [](unsigned units, double gigahertz, double memory_gigahertz,
                           unsigned bus_bits) {
    Target target = Target::named("sm_90");
    scale_to_card(target, {.backend = Backend::cuda,
                           .arch = "sm_90",
                           .name = "",
                           .units = units,
                           .driver = "",
                           .gigahertz = gigahertz,
                           .memory_gigahertz = memory_gigahertz,
                           .bus_bits = bus_bits});
    return Floor::of(transform_of("--modulus 8380417 --log-n 8 --batch 100000"), target);
  };
  const Floor h100 = floor_on(132, 1.98, 2.619, 5120);
  EXPECT_NEAR(h100.memory_ms, 0.0685, 0.0005);
  EXPECT_NEAR(floor_on(132, 1.98, 3.201, 6016).memory_ms, 0.0478, 0.0005);  // an H200
  EXPECT_DOUBLE_EQ(floor_on(66, 0.99, 2.619, 5120).arithmetic_ms, 4 * h100.arithmetic_ms);
}

class Measuring : public WithProgram {
 protected:
  std::string saved(const std::string& file, double speed, double noise,
                    const char* mode = "cold") const {
    const nlohmann::json rows{
        {{"name", "a"}, {"bytes_per_second", speed}, {"noise_percent", noise}},
        {{"name", file}, {"bytes_per_second", 1}, {"noise_percent", 0}}};
    const nlohmann::json run{{"context", {{"settings", {{"mode", mode}}}}},
                             {"specializations", rows}};
    write_file(path(file), "\xef\xbb\xbf" + run.dump());
    return path(file);
  }
};

TEST_F(Measuring, BenchGivesEachPassAndFollowsTheMethodsFlags) {
  const Finished finished = nttforge(
      "bench --arch host --log-n 7..8 --filter 2.8 --hot --min-secs 0 --noise-timeout-secs 0 "
      "--min-gpu-ms-per-batch 0 --json-out -",
      {"--schedule", "4 / 4"});
  ASSERT_EQ(finished.status, 0) << finished.errors;
  const auto rows = nlohmann::json::parse(finished.output)["specializations"];
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0]["pass_ms"].size(), 2);
  EXPECT_EQ(rows[0]["calls"]["kernel_calls"], 1);
  EXPECT_EQ(rows[0]["noise_timeout"], true);
  EXPECT_GT(rows[0]["physical_bytes_per_second"], 2 * rows[0]["bytes_per_second"].get<double>());
  expect_refusal(nttforge("bench --log-n 4 --filter ("), "not a regular expression");
  expect_refusal(nttforge("bench --log-n 4 --batch-window-size 1"), "batch-window-size");
}

TEST_F(Measuring, ComparingFailsOnlyOnASlowdownBeyondNoise) {
  const std::string old_run = saved("old.json", 100, 1);
  const auto against = [&](const std::string& file) {
    return nttforge("bench --compare", {old_run, file});
  };
  EXPECT_EQ(against(saved("close.json", 98, 1)).status, 0);
  EXPECT_EQ(against(saved("noisy.json", 90, 12)).status, 0);
  EXPECT_THAT(against(saved("fast.json", 120, 1)).output, HasSubstr("faster"));
  const Finished slow = against(saved("slow.json", 90, 1));
  EXPECT_EQ(slow.status, 1);
  EXPECT_THAT(slow.output, HasSubstr("SLOWER  +11.1%"));
  EXPECT_THAT(slow.errors, HasSubstr("is only in"));
  expect_refusal(against(saved("steady.json", 100, 1, "steady")), "do not compare");
  write_file(path("other.json"), "[1]");
  expect_refusal(against(path("other.json")), "is not a file from --json-out");
}

TEST_F(Measuring, ProbesAreStoredAndCalibrateTheTarget) {
  const Finished finished = nttforge("probe --arch host");
  ASSERT_EQ(finished.status, 0) << finished.errors;
  EXPECT_THAT(finished.output, HasSubstr("LDS reads in one bank, wave64"));
  ContextOptions options = test_options("host");
  options.database = path("db");
  const Engine engine(options, Engine::DeviceUse::required);
  const Probes probes = TuningDb(path("db/host.db"), TuningDb::Access::read).probes(engine.model());
  const Target& target = engine.target();
  EXPECT_EQ(target.gigabytes_per_second, probes.at(memory_probe));
  EXPECT_DOUBLE_EQ(target.adds_per_clock * target.gigahertz * target.units, probes.at(add_probe));
}

}  // namespace
}  // namespace nttforge
