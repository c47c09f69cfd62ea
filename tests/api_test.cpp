#include <future>

#include "runtime/system/shared_library.hpp"
#include "tests/support/counting_device.hpp"

namespace nttforge {
namespace {

class Api : public OnEachCountingDevice {
 protected:
  static constexpr std::string_view two_passes =
      "2,2 threads=32 elements=4 / 2,2 threads=32 elements=4";

  /// Whether `plan`, called with `call`'s sizes, gives what `equivalent` asks for.
  bool behaves_as(const Plan& plan, Call call, const Problem& equivalent) const {
    const Transform transform = Transform::of(equivalent);
    Workbench bench(engine(), transform, 4);
    const Words expected = reference_output(transform, bench.operands());
    const Buffer out = context().allocate(expected.size_bytes());
    engine().device()->fill(bench.stream(), out.data(), poison, out.size());
    call.in = bench.call().in;
    call.in2 = bench.call().in2;
    call.out = out.data();
    bench.queue().execute(plan, call);
    const Words actual(expected.size(), transform.shape.words.bytes);
    bench.queue().download(actual.data(), out.data(), out.size());
    return actual == expected;
  }
};

TEST_P(Api, ACallChangesBatchStridesAndLimbsWithNoNewCodeOrTables) {
  const std::vector<u64> basis = ntt_primes(50, 5, 8);
  Problem problem{.moduli = basis, .log_n = 8, .batch = 2, .convention = Convention::seal};
  const Plan plan = counted_->plan(problem, two_passes);
  const auto before = std::pair{device_->loads.load(), device_->allocations.load()};

  problem.batch = 7;
  EXPECT_TRUE(behaves_as(plan, {.batch = 7}, problem));
  const std::array limbs{0U, 1U, 4U};
  problem.moduli = {basis[0], basis[1], basis[4]};
  EXPECT_TRUE(behaves_as(plan, {.batch = 7, .limbs = limbs}, problem));
  problem.moduli = {basis[3]};
  problem.in_stride = 300;
  problem.out_stride = 257;
  EXPECT_TRUE(behaves_as(
      plan, {.batch = 7, .in_stride = 300, .out_stride = 257, .limbs = std::array{3U}}, problem));
  EXPECT_EQ(std::pair(device_->loads.load(), device_->allocations.load()), before);
}

TEST_P(Api, AMatrixPlanTakesAnotherWidth) {
  Problem problem{
      .field = babybear, .log_n = 6, .batch = 16, .op = Op::lde, .convention = Convention::plonky3};
  const Plan plan = context().plan(problem);
  problem.batch = 5;
  EXPECT_TRUE(behaves_as(plan, {.batch = 5}, problem));
}

TEST_P(Api, AnotherShiftOrBasisReusesTheCode) {
  const Plan coset = counted_->plan({.log_n = 8, .shift = 7});
  const Plan basis = counted_->plan({.moduli = ntt_primes(60, 2, 8), .log_n = 8});
  const Plan mixed = counted_->plan({.moduli = {ntt_primes(60, 1, 8)[0], 257}, .log_n = 8});
  const unsigned loads = device_->loads;
  for (const Problem& problem :
       {Problem{.log_n = 8, .shift = 49}, Problem{.moduli = ntt_primes(60, 2, 12), .log_n = 8},
        Problem{.moduli = ntt_primes(58, 2, 30), .log_n = 8}}) {
    EXPECT_TRUE(behaves_as(counted_->plan(problem), {}, problem));
  }
  EXPECT_EQ(device_->loads, loads);
}

TEST_P(Api, OnlyWhatAPlanReportsIsAllocated) {
  EXPECT_EQ(device_->allocations, 0);
  {
    const Plan plan = counted_->plan({.log_n = 8}, two_passes);
    Queue queue = counted_->queue();
    EXPECT_EQ(device_->allocated_bytes, plan.table_bytes());

    const Buffer data = context().allocate(plan.input_bytes());
    const Call in_place{.in = data.data(), .out = data.data()};
    queue.reserve(plan, in_place);
    EXPECT_EQ(plan.workspace_bytes(in_place), plan.input_bytes());
    EXPECT_EQ(device_->allocated_bytes, plan.table_bytes() + plan.workspace_bytes(in_place));

    const auto before = std::pair{device_->allocations.load(), device_->waits.load()};
    queue.execute(plan, in_place);
    EXPECT_EQ(std::pair(device_->allocations.load(), device_->waits.load()), before);
    queue.synchronize();
  }
  EXPECT_EQ(device_->allocated_bytes, 0);
}

TEST_P(Api, AQueueOutlivesTooLittleMemoryAndTakesTheCallersWorkspace) {
  const Plan plan = counted_->plan({.log_n = 8}, two_passes);
  const Buffer data = context().allocate(plan.input_bytes());
  const Buffer workspace = context().allocate(plan.input_bytes());
  const Call in_place{.in = data.data(), .out = data.data()};
  Queue queue = counted_->queue();
  device_->capacity = device_->allocated_bytes;
  EXPECT_THROW(queue.execute(plan, in_place), OutOfMemory);
  queue.use_workspace(workspace.data(), 64);
  EXPECT_THAT(refusal_of([&] { queue.execute(plan, in_place); }),
              HasSubstr("needs 2048 bytes of workspace"));
  queue.use_workspace(workspace.data(), workspace.size());
  EXPECT_NO_THROW(queue.execute(plan, in_place));
  queue.synchronize();
}

TEST_P(Api, AStrideThatWasGivenStaysThoughItIsTight) {
  const Plan plan = context().plan(
      {.log_n = 1, .batch = 4, .layout = Layout::interleaved, .in_stride = 4, .out_stride = 4});
  std::array<u64, 8> rows{10, 20, 30, 40, 1, 1, 1, 1};
  Queue queue = context().queue();
  queue.execute_host(plan, {.in = rows.data(), .out = rows.data(), .batch = 2});
  EXPECT_THAT(rows, testing::ElementsAre(11, 21, 30, 40, 9, 19, 1, 1));
  EXPECT_THAT(refusal_of([&] { plan.input_bytes({.batch = 5}); }),
              HasSubstr("stride 4 is below 5"));

  const Plan basis = context().plan({.moduli = {17, 97}, .log_n = 1, .batch = 2, .in_stride = 4});
  const std::array second{1U};
  EXPECT_EQ(basis.input_bytes({.limbs = second}), (4 + 2) * sizeof(u32));
  EXPECT_EQ(basis.output_bytes({.limbs = second}), (2 + 2) * sizeof(u32));
}

TEST_P(Api, AnEmptyCallDoesNothing) {
  const Plan plan = counted_->plan({.moduli = {17, 97}, .log_n = 1, .batch = 2});
  const std::vector<unsigned> none;
  Queue queue = counted_->queue();
  device_->launches = 0;
  for (const Call& call : {Call{.batch = 0}, Call{.limbs = none}, Call{.limbs = {nullptr, 0}}}) {
    queue.reserve(plan, call);
    queue.execute(plan, call);
    queue.execute_host(plan, call);
    EXPECT_EQ(plan.input_bytes(call) + plan.output_bytes(call) + plan.workspace_bytes(call), 0);
  }
  EXPECT_EQ(device_->launches, 0);
  EXPECT_EQ(plan.input_bytes({.batch = {}, .limbs = {}}), 8 * sizeof(u32));
}

TEST_P(Api, AfterReserveAPassOfTwoLegsAllocatesNothing) {
  if (!engine().target().legs_may_wait) GTEST_SKIP() << "its blocks cannot wait for each other";
  const Plan plan = counted_->plan({.log_n = 8}, "2,2+2,2 threads=32 elements=4");
  const Buffer data = context().allocate(plan.input_bytes());
  const Call in_place{.in = data.data(), .out = data.data()};
  Queue queue = counted_->queue();
  queue.reserve(plan, in_place);
  const unsigned before = device_->allocations;
  queue.execute(plan, in_place);
  EXPECT_EQ(device_->allocations, before);
}

TEST_P(Api, AProductMayOverwriteEitherOperand) {
  const Problem problem{.field = koalabear, .log_n = 8, .op = Op::multiply};
  const Transform transform = Transform::of(problem);
  for (const std::string_view schedule :
       {"", "2,2 elements=4 / 2,2,2,2 elements=4 / 2,2 elements=4"}) {
    Workbench bench(engine(), transform, 1);
    Call call = bench.call();
    call.out = const_cast<void*>(call.in2.address);
    bench.queue().execute(context().plan(problem, schedule), call);
    const Words actual(256, 4);
    bench.queue().download(actual.data(), call.out.address, actual.size_bytes());
    EXPECT_TRUE(actual == reference_output(transform, bench.operands())) << schedule;
  }
}

TEST_P(Api, ACallThatCannotBeRightIsRefused) {
  const Plan plan = context().plan({.log_n = 8}, two_passes);
  const Buffer buffer = context().allocate(8 * plan.input_bytes());
  auto* const words = static_cast<std::uint64_t*>(buffer.data());
  Queue queue = context().queue();
  const auto refusal = [&](const Call& call) {
    return refusal_of([&] { queue.execute(plan, call); });
  };
  EXPECT_THAT(refusal({.in = words}), HasSubstr("`out` is null"));
  EXPECT_THAT(refusal({.in = static_cast<std::uint32_t*>(buffer.data()), .out = words}),
              HasSubstr("32-bit words"));
  EXPECT_THAT(refusal({.in = words, .out = static_cast<std::byte*>(buffer.data()) + 4100}),
              HasSubstr("not aligned"));
  EXPECT_THAT(refusal({.in = words, .out = words + 255}), HasSubstr("overlaps"));
  EXPECT_THAT(refusal({.in = words, .out = words, .batch = 2, .out_stride = 300}),
              HasSubstr("strides must be equal"));
  EXPECT_THAT(refusal({.in = words, .in2 = words, .out = words}), HasSubstr("only multiply"));
  EXPECT_THAT(refusal({.in = words, .out = words, .limbs = std::array{1U}}),
              HasSubstr("no limb 1"));
  EXPECT_NO_THROW(queue.execute(
      plan, {.in = words, .out = words + 256, .batch = 2, .in_stride = 512, .out_stride = 512}));
  queue.synchronize();
}

TEST_P(Api, ThreadsAndContextsShareADeviceAndAPlan) {
  const Problem problem{
      .log_n = 8, .batch = 5, .op = Op::lde, .shift = 7, .lde_from = LdeFrom::evaluations};
  const std::string schedule = formatted("{0} / {0}", two_passes);
  const Plan shared = context().plan(problem, schedule);
  std::vector<std::future<bool>> results;
  results.reserve(10);
  for (int thread = 0; thread < 10; ++thread) {
    results.push_back(std::async(std::launch::async, [&, thread] {
      // The last two make a plan in a context of their own, which it then outlives.
      const Plan plan = thread < 8
                            ? shared
                            : Context(test_options(engine().target().arch)).plan(problem, schedule);
      return behaves_as(plan, {}, problem) && behaves_as(plan, {}, problem);
    }));
  }
  for (auto& result : results) EXPECT_TRUE(result.get());
}

TEST_P(Api, WorksInTheCallersOwnCudaContextAndLeavesItCurrent) {
  if (engine().target().backend != Backend::cuda) GTEST_SKIP() << "only CUDA has such contexts";
  const SharedLibrary cuda({"libcuda.so.1"});
  void* own = nullptr;
  ASSERT_EQ(cuda.function<int(void**, unsigned, int)>("cuCtxCreate_v2")(&own, 0, 0), 0);
  {
    const Context gpu(test_options(""));
    constexpr int context_attribute = 1;
    void* owner = nullptr;
    cuda.function<int(void**, int, void*)>("cuPointerGetAttribute")(&owner, context_attribute,
                                                                    gpu.allocate(8).data());
    EXPECT_EQ(owner, own);
    std::array<u64, 2> words{5, 2};
    gpu.queue().execute_host(gpu.plan({.log_n = 1}), {.in = words.data(), .out = words.data()});
    EXPECT_THAT(words, testing::ElementsAre(7, 3));
  }
  void* current = nullptr;
  cuda.function<int(void**)>("cuCtxGetCurrent")(&current);
  EXPECT_EQ(current, own);
  cuda.function<int(void*)>("cuCtxDestroy_v2")(own);
}

RUN_ON_EACH_DEVICE(Api);

}  // namespace
}  // namespace nttforge
