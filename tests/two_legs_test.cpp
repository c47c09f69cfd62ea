#include "runtime/two_legs.hpp"

#include <future>

#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

class TwoLegs : public OnEachDevice {
 protected:
  static constexpr std::string_view two_legs = "2,2+2,2 threads=32 elements=4 lag=3";

  void SetUp() override {
    OnEachDevice::SetUp();
    if (!IsSkipped() && !engine().target().legs_may_wait)
      GTEST_SKIP() << "its blocks cannot wait for each other";
  }
};

TEST_P(TwoLegs, TakeMoreChunksThanASetHasCounters) {
  const u64 batch = chunk_counters / 2 + 3;
  EXPECT_TRUE(
      is_right(transform_of(formatted("--modulus-bits 30 --limbs 2 --log-n 6 --batch {}", batch)),
               "3+3 threads=4 elements=8 lag=3"));
}

TEST_P(TwoLegs, ShareTwiddlesAmongTheTransformsOfARaggedBatch) {
  for (const char* order : {"nr", "rn", "nn"}) {
    EXPECT_TRUE(is_right(transform_of(formatted("--log-n 9 --batch 11 --order {}", order)),
                         "2,2+2,2,1 threads=32 elements=4 share=4"));
  }
}

TEST_P(TwoLegs, CoverRowMajorMatricesAndCosets) {
  EXPECT_TRUE(
      is_right(transform_of("--field babybear --convention plonky3 --op lde --log-n 10 --batch 7"),
               "2,2+2,2 threads=32 elements=4 / 2,2+2,2,2 threads=32 elements=4 lag=2 / "
               "2 elements=4"));
}

class Slabs : public OnEachDevice {};

TEST_P(Slabs, CoverRaggedBatchesLimbsMatricesAndCosets) {
  for (const char* flags : {"--log-n 9 --batch 11 --order nr", "--log-n 9 --batch 3 --op inverse",
                            "--modulus-bits 60 --limbs 3 --ring negacyclic --log-n 9 --order rn"})
    EXPECT_TRUE(is_right(transform_of(flags), "2,2+2,2,1 threads=32 elements=4 slab=9 evict"));
  EXPECT_TRUE(
      is_right(transform_of("--field babybear --convention plonky3 --op lde --log-n 10 --batch 3"),
               "2,2+2,2 threads=32 elements=4 slab=1 / 2,2+2,2,2 threads=32 elements=4 slab=30 / 2 "
               "elements=4"));
}

TEST_P(Slabs, NeverWaitInAKernel) {
  const Transform transform = transform_of("--log-n 8 --batch 5 --order nr");
  const auto plan = engine().plan(transform, "2,2+2,2 threads=32 elements=4 slab=3");
  EXPECT_FALSE(plan->needs_counters());
  EXPECT_EQ(plan->passes()[0].launches(transform.extent), 6);  // slabs of 2, 2 and 1 transforms
  EXPECT_THAT(pass_kernel(transform.shape, engine().target(), plan->passes()[0]).source,
              testing::Not(HasSubstr("await_count")));
}

RUN_ON_EACH_DEVICE(Slabs);

/// Launches a pass's second legs alone, with no first leg to wait for. Gives the host's report.
std::string report_of_waiting_in_vain(Engine& engine, std::string_view schedule) {
  const Transform transform = transform_of("--log-n 8 --order nr");
  const auto plan = engine.plan(transform, schedule);
  const Pass& pass = plan->passes()[0];
  const Buffer data(engine.device(), transform.input_bytes());
  const Buffer counters(engine.device(), counter_set_bytes);
  const auto tiles = u32(pass.tiles(1));
  const PassArguments::Data all{data.data(), 0};
  PassArguments arguments{{all,
                           all,
                           all,
                           all,
                           1,
                           1,
                           tiles,
                           0,
                           {static_cast<u32*>(counters.data()), 0, tiles, tiles, {tiles, 0}},
                           {}}};
  arguments.limbs[0].limbs[0].tables = plan->resident()->tables[0]->of(0);
  return refusal_of<Error>([&] {
    engine.device()->fill(nullptr, counters.data(), 0, counters.size());
    plan->resident()->functions[0]->launch(nullptr, {tiles}, &arguments);
    engine.device()->synchronize(nullptr);
  });
}

TEST_P(TwoLegs, EndAWaitInVainWithAnError) {
  // In a process of its own, since the fault takes a GPU's context with it.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto report_and_exit = [&] {
    std::fputs(report_of_waiting_in_vain(engine(), two_legs).c_str(), stderr);
    std::_Exit(3);
  };
  EXPECT_DEATH(report_and_exit(), "waited in vain|HSA_STATUS_ERROR");
}

TEST_P(TwoLegs, RunOnSeveralStreamsAtOnce) {
  const Transform transform =
      transform_of(formatted("--log-n 8 --batch {}", on_host() ? 20 : 20000));
  const Plan plan(engine().plan(transform, two_legs));
  std::array<std::future<bool>, 4> results;
  for (u64 seed = 0; auto& result : results) {
    result = std::async(std::launch::async, [&, own = seed++] {
      Workbench bench(engine(), transform, own);
      bench.compute_reference();
      bool right = true;
      for (int call = 0; call < 20; ++call) right = right && bench.matches(plan);
      return right;
    });
  }
  for (auto& result : results) EXPECT_TRUE(result.get());
}

RUN_ON_EACH_DEVICE(TwoLegs);

}  // namespace
}  // namespace nttforge
