#include <cstring>
#include <numeric>

#include "tests/support/counting_device.hpp"

namespace nttforge {
namespace {

class HostData : public OnEachCountingDevice {
 protected:
  /// With room on the device for only `share` of the input.
  void expect_right(const std::string& flags, double share, bool in_place) {
    const Transform transform = transform_of(flags);
    const Plan plan = counted_->plan(problem_of(flags));
    const Operands operands = Operands::random(transform, 3);
    const Words expected = reference_output(transform, operands);
    Words actual(expected.size(), transform.shape.words.bytes);
    actual.fill_bytes(poison);
    if (in_place) std::memcpy(actual.data(), operands.in.data(), operands.in.size_bytes());

    device_->capacity = device_->allocated_bytes + u64(share * double(plan.input_bytes()));
    counted_->queue().execute_host(plan, {.in = (in_place ? actual : operands.in).data(),
                                          .in2 = operands.second().data(),
                                          .out = actual.data()});
    device_->capacity = ~u64{0};
    EXPECT_TRUE(actual == expected) << flags << (in_place ? ", in place" : "");
  }
};

TEST_P(HostData, StreamsABatchThatIsLargerThanTheDevice) {
  for (const char* flags :
       {"--log-n 5 --batch 301", "--log-n 4 --batch 301 --op lde --shift 7 --log-blowup 2",
        "--log-n 4 --batch 101 --op multiply --modulus-bits 50 --limbs 3",
        "--log-n 5 --batch 301 --field babybear --op lde --convention plonky3"}) {
    for (const bool in_place : {false, true}) expect_right(flags, 0.4, in_place);
  }
}

TEST_P(HostData, StreamsEachKindOfSide) {
  for (const char* flags :
       {"--in-layout interleaved", "--op lde --log-blowup 2 --cosets 1..3",
        "--op lde --cosets 0..1 --out-layout interleaved",
        "--in-length 7 --shift 3 --shift-from call",
        "--op multiply --in2-batch shared --in2-from evaluations", "--op reorder --order nr"})
    expect_right(formatted("--log-n 4 --batch 301 {}", flags), 0.9, false);
  expect_right(
      "--log-n 4 --batch 301 --op lde --layout interleaved --in-stride 301 --out-stride 301", 0.4,
      true);
}

TEST_P(HostData, LeavesPaddingAlone) {
  expect_right("--log-n 5 --batch 301 --in-stride 33 --out-stride 37", 0.4, false);
  expect_right("--log-n 5 --batch 301 --layout interleaved --in-stride 307 --out-stride 302", 0.4,
               false);
}

TEST_P(HostData, CutsRowsIntoPiecesForItsThreads) {
  expect_right(formatted("--log-n 3 --batch {} --in-stride 9 --out-stride 11",
                         on_host() ? 40'001 : 3'000'001),
               8, false);
}

TEST_P(HostData, RefusesATransformThatDoesNotFit) {
  EXPECT_THROW(expect_right("--log-n 5", 0.5, false), OutOfMemory);
}

TEST_P(HostData, RefusesValuesOutOfRangeBeforeItWrites) {
  const Plan plan =
      context().plan({.moduli = {17, 97}, .log_n = 1, .batch = 2, .in_stride = 5, .out_stride = 5});
  std::vector<u32> data{16, 0, 96, 0, 1000, 0, 17, 0, 0};
  const std::vector<u32> before = data;
  EXPECT_THAT(refusal_of([&] {
                context().queue().execute_host(plan, {.in = data.data(), .out = data.data()});
              }),
              HasSubstr("the input, byte 24, value 7: 17 is out of range"));
  EXPECT_EQ(data, before);
}

RUN_ON_EACH_DEVICE(HostData);

using EitherSide = OnEachDevice;

TEST_P(EitherSide, MayBeOnTheHostOrPinned) {
  for (const char* flags :
       {"--op lde --in-stride 70", "--op lde --cosets 0..1 --layout interleaved"}) {
    const std::string problem = formatted("--log-n 6 --batch 5 {}", flags);
    const Transform transform = transform_of(problem);
    const Plan plan = context().plan(problem_of(problem));
    const Operands operands = Operands::random(transform, 3);
    const Words expected = reference_output(transform, operands);
    const Words actual(expected.size(), 8);
    Queue queue = context().queue();
    const Buffer in = context().allocate(plan.input_bytes());
    const Buffer out = context().allocate(plan.output_bytes());
    const Buffer pinned = context().allocate_pinned(plan.output_bytes());

    queue.execute_host(plan, {.in = operands.in.data(), .out = out.data()});
    queue.download(actual.data(), out.data(), out.size());
    EXPECT_TRUE(actual == expected) << flags;

    queue.upload(in.data(), operands.in.data(), in.size());
    queue.execute_host(plan, {.in = in.data(), .out = pinned.data()});
    EXPECT_EQ(std::memcmp(pinned.data(), expected.data(), pinned.size()), 0) << flags;
  }
}

TEST_P(EitherSide, TakesLargeCopiesOnSeveralThreads) {
  std::vector<u32> sent(5'000'001);
  std::iota(sent.begin(), sent.end(), 0);
  std::vector<u32> received(sent.size());
  const Buffer buffer = context().allocate(sent.size() * sizeof(u32));
  Queue queue = context().queue();
  queue.upload(buffer.data(), sent.data(), buffer.size());
  queue.download(received.data(), buffer.data(), buffer.size());
  EXPECT_TRUE(received == sent);
}

RUN_ON_EACH_ASYNCHRONOUS_DEVICE(EitherSide);

}  // namespace
}  // namespace nttforge
