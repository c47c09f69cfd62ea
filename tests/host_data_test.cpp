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
                                          .in2 = operands.in2.data(),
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

}  // namespace
}  // namespace nttforge
