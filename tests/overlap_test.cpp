// Calls, graphs and lifetimes that overlap. tests/stress.cpp mixes the same on many threads.
#include <nlohmann/json.hpp>
#include <thread>

#include "runtime/two_legs.hpp"
#include "tests/support/counting_device.hpp"
#include "tests/support/stand_in_device.hpp"

namespace nttforge {
namespace {

/// One call's operands, its own output, and what that should become.
class Job {
 public:
  Job(Engine& engine, const Transform& transform, u64 seed)
      : bench_(engine, transform, seed), expected_(reference_output(transform, bench_.operands())) {
    wipe();
  }

  Call call() const { return bench_.call(); }

  /// Wipes the output for the next round.
  bool is_right() {
    const Words actual(expected_.size(), sizeof(u64));
    bench_.queue().download(actual.data(), call().out.address, actual.size_bytes());
    wipe();
    return actual == expected_;
  }

 private:
  void wipe() {
    bench_.engine().device()->fill(bench_.stream(), call().out.address, poison,
                                   expected_.size_bytes());
    bench_.queue().synchronize();
  }

  Workbench bench_;
  Words expected_;
};

/// Occupies a stream of its own until it is destroyed, or for some seconds.
class LongKernel {
 public:
  explicit LongKernel(Engine& engine)
      : device_(*engine.device()),
        stream_(device_.create_stream()),
        released_(device_.allocate_pinned(sizeof(u32))),
        end_(device_.create_event()) {
    Kernel kernel = hold_kernel(engine.target());
    kernel.source.replace(kernel.source.find("4096"), 4, "4096 * 1024");
    function_ = engine.load({kernel})[0];
    *static_cast<u32*>(released_.get()) = 0;
    const HoldArguments arguments{static_cast<u32*>(released_.get()), 1};
    function_->launch(stream_.get(), {}, &arguments);
    end_->record(stream_.get());
  }

  ~LongKernel() {
    *static_cast<volatile u32*>(released_.get()) = 1;
    end_->wait();
  }

  bool is_running() const { return !end_->is_reached(); }

 private:
  Device& device_;
  std::shared_ptr<void> stream_;
  std::shared_ptr<void> released_;
  std::shared_ptr<Event> end_;
  std::shared_ptr<Function> function_;
};

class Overlap : public OnEachCountingDevice {
 protected:
  void SetUp() override {
    OnEachCountingDevice::SetUp();
    if (!IsSkipped() && !engine().target().legs_may_wait)
      GTEST_SKIP() << "its blocks cannot wait for each other";
  }

  struct Case {
    std::string flags;
    std::string schedule;
    Transform transform = transform_of(flags);
  };

  /// A GPU needs long kernels to overlap them, unless it is an emulator that asks for small sizes.
  const bool small_ = on_host() || environment("NTTFORGE_TEST_LOG_N");
  const Case two_legs_ =
      small_ ? Case{"--log-n 8 --batch 3 --order nr", "2,2+2,2 threads=32 elements=4 lag=3"}
             : Case{"--log-n 16 --batch 1024 --order nr", "4,4+4,4 lag=192"};
  const Case product_ =
      small_ ? Case{"--modulus-bits 60 --limbs 2 --log-n 8 --op multiply",
                    "2,2 threads=32 elements=4 / 2,2,2,2 threads=32 elements=4 / 2,2 threads=32 "
                    "elements=4"}
             : Case{"--modulus-bits 60 --limbs 16 --batch 8 --log-n 14 --op multiply",
                    "3,3 / 4,4,4,4 / 3,3"};

  Plan plan_of(const Case& which) const {
    return counted_->plan(problem_of(which.flags), which.schedule);
  }

  std::list<Job> jobs_of(const Case& which, u64 count) const {
    std::list<Job> jobs;
    for (u64 seed = 0; seed < count; ++seed) jobs.emplace_back(engine(), which.transform, seed);
    return jobs;
  }

  /// Freeing a buffer waits for every stream, destroyed ones too.
  void wait_for_all() const { context().allocate(1); }

  void expect_right(std::list<Job>& jobs) const {
    wait_for_all();
    for (Job& job : jobs) EXPECT_TRUE(job.is_right());
  }

  /// A driver reports a graph's end a little later.
  u64 bytes_once_settled(u64 expected) const {
    for (int wait = 0; wait < 2000 && device_->allocated_bytes != expected; ++wait) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
      counted_->queue().synchronize();
    }
    return device_->allocated_bytes;
  }
};

TEST_P(Overlap, AStreamMayBeDestroyedWithWorkPendingAndItsHandleReused) {
  const Plan plan = plan_of(two_legs_);
  std::list<Job> jobs = jobs_of(two_legs_, 4);
  for (int round = 0; round < 3; ++round) {
    for (const Job& job : jobs) {
      const auto stream = device_->create_stream();
      counted_->queue(stream.get()).execute(plan, job.call());
    }
    expect_right(jobs);
  }
}

TEST_P(Overlap, TwoGraphsAndADirectCallOfOneQueueShareNothing) {
  for (const Case* which : {&product_, &two_legs_}) {
    const Plan plan = plan_of(*which);
    std::list<Job> jobs = jobs_of(*which, 3);
    const std::array streams{device_->create_stream(), device_->create_stream(),
                             device_->create_stream()};
    Queue queue = counted_->queue(streams[0].get());
    queue.reserve(plan);
    const auto graph_of = [&](const Job& job) {
      return device_->record(streams[0].get(), [&] { queue.execute(plan, job.call()); });
    };
    const GraphLauncher first = graph_of(jobs.front());
    const GraphLauncher second = graph_of(*std::next(jobs.begin()));
    for (int round = 0; round < 3; ++round) {
      first(streams[1].get());
      second(streams[2].get());
      queue.execute(plan, jobs.back().call());
      expect_right(jobs);
    }
  }
}

TEST_P(Overlap, AGraphDoesNotTakeAWorkspaceThatAPendingCallUses) {
  const Plan plan = plan_of(product_);
  std::list<Job> jobs = jobs_of(product_, 2);
  const std::array streams{device_->create_stream(), device_->create_stream()};
  Queue queue = counted_->queue(streams[0].get());
  queue.execute(plan, jobs.front().call());
  const GraphLauncher graph =
      device_->record(streams[0].get(), [&] { queue.execute(plan, jobs.back().call()); });
  graph(streams[1].get());
  expect_right(jobs);
}

TEST_P(Overlap, WhatAGraphUsesLivesExactlyAsLongAsTheGraph) {
  for (const Case* which : {&product_, &two_legs_}) {
    std::list<Job> jobs = jobs_of(*which, 1);
    const auto stream = device_->create_stream();
    GraphLauncher graph;
    u64 used = 0;
    {
      const Plan plan = plan_of(*which);
      used = plan.table_bytes() + plan.workspace_bytes() +
             (which == &two_legs_ ? counter_set_bytes : 0);
      graph = device_->record(stream.get(), [&] {
        Queue queue = counted_->queue(stream.get());
        for (int call = 0; call < 3; ++call) queue.execute(plan, jobs.front().call());
      });
    }
    EXPECT_EQ(device_->allocated_bytes, used);

    const Buffer unrelated = context().allocate(which->transform.input_bytes());
    device_->fill(stream.get(), unrelated.data(), 7, unrelated.size());
    graph(stream.get());
    graph = {};  // with its replay pending
    std::string after(unrelated.size(), '\0');
    context().queue(stream.get()).download(after.data(), unrelated.data(), after.size());
    EXPECT_EQ(after.find_first_not_of('\7'), std::string::npos);
    expect_right(jobs);
    EXPECT_EQ(bytes_once_settled(0), 0);
  }
}

TEST_P(Overlap, ThePlanKeepsWhatAnOlderDriversGraphCannot) {
  device_->graphs_keep_objects = false;
  std::list<Job> jobs = jobs_of(product_, 1);
  const auto stream = device_->create_stream();
  {
    const Plan plan = plan_of(product_);
    const GraphLauncher graph = device_->record(
        stream.get(), [&] { counted_->queue(stream.get()).execute(plan, jobs.front().call()); });
    graph(stream.get());
    expect_right(jobs);
  }
  EXPECT_EQ(device_->allocated_bytes, 0);
}

TEST_P(Overlap, HundredsOfStreamsAndOutputsCostNoLaunchAndNoMemory) {
  const Case small{"--log-n 8 --order nr", "2,2+2,2 threads=32 elements=4 lag=3"};
  const Plan plan = plan_of(small);
  std::list<Job> jobs = jobs_of(small, 1);
  constexpr u64 count = 200;
  const Buffer outputs = context().allocate(count * plan.output_bytes());
  std::vector<std::shared_ptr<void>> streams;
  device_->launches = 0;
  for (u64 i = 0; i < count; ++i) {
    for (Stream stream :
         {per_thread_stream, streams.emplace_back(device_->create_stream()).get()}) {
      Queue queue = counted_->queue(stream);
      queue.execute(plan,
                    {.in = jobs.front().call().in,
                     .out = static_cast<std::byte*>(outputs.data()) + i * plan.output_bytes()});
      queue.synchronize();
    }
  }
  EXPECT_EQ(device_->launches, 2 * count);
  EXPECT_EQ(device_->allocated_bytes, plan.table_bytes() + counter_set_bytes);
}

TEST_P(Overlap, AQueueOnThePerThreadStreamMayPassFromThreadToThread) {
  for (const Case* which : {&product_, &two_legs_}) {
    const Plan plan = plan_of(*which);
    std::list<Job> jobs = jobs_of(*which, 3);
    Queue queue = counted_->queue(per_thread_stream);
    for (const Job& job : jobs) std::jthread([&] { queue.execute(plan, job.call()); }).join();
    expect_right(jobs);
  }
}

TEST_P(Overlap, APlanAndAQueueWaitForTheirOwnWorkAlone) {
  if (engine().target().backend == Backend::hip) GTEST_SKIP() << "hipFree waits for every stream";
  for (const Case* which : {&product_, &two_legs_}) {
    std::list<Job> jobs = jobs_of(*which, 1);
    const auto stream = device_->create_stream();
    std::optional plan = plan_of(*which);
    std::optional queue = counted_->queue(stream.get());
    {
      const LongKernel other(engine());
      queue->execute(*plan, jobs.front().call());
      if (which == &product_) queue.reset();
      plan.reset();
      queue.reset();
      EXPECT_EQ(device_->allocated_bytes, 0);
      EXPECT_TRUE(other.is_running());
    }
    expect_right(jobs);
  }
}

TEST_P(Overlap, MemoryOfTheWrongKindIsRefused) {
  if (device_->info().reads_pageable_memory) GTEST_SKIP() << "this GPU reads the host's memory";
  const Plan plan = context().plan({.log_n = 1});
  const Buffer buffer = context().allocate(16);
  void* const on_device = buffer.data();
  alignas(16) std::array<u64, 2> words{5, 2};
  void* const on_host = words.data();
  Queue queue = context().queue();
  const auto wants_device = HasSubstr("is in the host's memory");
  const auto wants_host = HasSubstr("is in a GPU's memory");
  EXPECT_THAT(refusal_of([&] { queue.execute(plan, {.in = on_host, .out = on_device}); }),
              wants_device);
  EXPECT_THAT(refusal_of([&] { queue.execute(plan, {.in = on_device, .out = on_host}); }),
              wants_device);
  EXPECT_THAT(refusal_of([&] { queue.use_workspace(on_host, 16); }), wants_device);
  EXPECT_THAT(refusal_of([&] { queue.upload(on_host, on_host, 16); }), wants_device);
  EXPECT_THAT(refusal_of([&] { queue.download(on_device, on_device, 16); }), wants_host);

  queue.execute_host(plan, {.in = on_host, .out = on_host});
  EXPECT_THAT(words, testing::ElementsAre(7, 3));
}

TEST_P(Overlap, WhatWaitsIsRefusedInACapture) {
  const auto stream = device_->create_stream();
  Queue queue = counted_->queue(stream.get());
  device_->record(stream.get(), [&] {
    EXPECT_THAT(refusal_of([&] { queue.synchronize(); }), HasSubstr("cannot be captured"));
  });
}

RUN_ON_EACH_ASYNCHRONOUS_DEVICE(Overlap);

}  // namespace
}  // namespace nttforge
