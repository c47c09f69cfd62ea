#include "runtime/chain.hpp"

#include <future>

#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

class Chains : public OnEachDevice {
 protected:
  static constexpr std::string_view two_legs = "2,2+2,2 threads=32 elements=4 lag=3";
};

TEST_P(Chains, TakeMoreChunksThanASetHasCounters) {
  const u64 batch = chain_counters / 2 + 3;
  EXPECT_TRUE(
      is_right(transform_of(formatted("--modulus-bits 30 --limbs 2 --log-n 8 --batch {}", batch)),
               two_legs));
}

TEST_P(Chains, ShareTwiddlesAmongTheTransformsOfARaggedBatch) {
  for (const char* order : {"nr", "rn", "nn"}) {
    EXPECT_TRUE(is_right(transform_of(formatted("--log-n 9 --batch 11 --order {}", order)),
                         "2,2+2,2,1 threads=32 elements=4 share=4"));
  }
}

TEST_P(Chains, CoverRowMajorMatricesAndCosets) {
  EXPECT_TRUE(
      is_right(transform_of("--field babybear --convention plonky3 --op lde --log-n 10 --batch 7"),
               "2,2+2,2 threads=32 elements=4 / 2,2+2,2,2 threads=32 elements=4 lag=2 / "
               "2 elements=4"));
}

TEST_P(Chains, StayRightWhenGraphsHaveTakenEverySetOfCounters) {
  const Transform transform = transform_of("--log-n 8 --batch 3 --order nr");
  const Plan plan(engine().plan(transform, two_legs));
  Workbench bench(engine(), transform, 1);
  const Words expected = reference_output(transform, bench.operands());
  const u64 calls = ChainCounters::set_count + 2;
  const Buffer outputs = context().allocate(calls * expected.size_bytes());
  const auto output = [&](u64 call) {
    return static_cast<u64*>(outputs.data()) + call * expected.size();
  };
  const Action graph = engine().device()->record(bench.stream(), [&] {
    for (u64 call = 0; call < calls; ++call)
      bench.queue().execute(plan, {.in = bench.call().in, .out = output(call)});
  });
  for (int replay = 0; replay < 2; ++replay) {
    engine().device()->fill(bench.stream(), outputs.data(), poison, outputs.size());
    graph();
    for (u64 call = 0; call < calls; ++call) {
      const Words actual(expected.size(), sizeof(u64));
      bench.queue().download(actual.data(), output(call), actual.size_bytes());
      ASSERT_TRUE(actual == expected) << "call " << call;
    }
  }
}

TEST_P(Chains, RunOnSeveralStreamsAtOnce) {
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

RUN_ON_EACH_DEVICE(Chains);

}  // namespace
}  // namespace nttforge
