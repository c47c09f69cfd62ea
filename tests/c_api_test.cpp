#include <nttforge/nttforge.h>

#include "runtime/c_api/descriptors.hpp"
#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

/// A C descriptor with its size set, and nothing else.
template <class Descriptor>
Descriptor blank() {
  Descriptor descriptor{};
  descriptor.size = sizeof descriptor;
  return descriptor;
}

class CApi : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (IsSkipped()) return;
    const ContextOptions own = test_options(engine().target().arch);
    auto options = blank<nttforge_context_options>();
    options.arch = own.arch.c_str();
    options.database = own.database.c_str();
    options.cache = own.cache.c_str();
    ASSERT_EQ(nttforge_context_create(&options, &context_, &error_), NTTFORGE_OK);
    ASSERT_EQ(nttforge_queue_create(context_, nullptr, &queue_, &error_), NTTFORGE_OK);
    problem_.log_n = 3;
  }

  void TearDown() override {
    nttforge_context_destroy(context_);
    nttforge_plan_destroy(plan_);
    nttforge_queue_destroy(queue_);
  }

  std::string refusal(nttforge_status status) const {
    return status == NTTFORGE_INVALID_INPUT ? error_.message : "(not refused)";
  }

  std::string plan_refusal(const nttforge_problem& problem) {
    return refusal(nttforge_plan_create(context_, &problem, &plan_, &error_));
  }

  nttforge_error error_{};
  nttforge_context* context_ = nullptr;
  nttforge_queue* queue_ = nullptr;
  nttforge_plan* plan_ = nullptr;
  nttforge_problem problem_ = blank<nttforge_problem>();
};

TEST_P(CApi, MakesPlansTogetherAndTakesItemsWithAShift) {
  const std::array<u64, 1> modulus{17};
  problem_.moduli = modulus.data();
  problem_.modulus_count = 1;
  problem_.batch = problem_.log_n = 1;
  nttforge_problem shifted = problem_;
  shifted.shift_from = NTTFORGE_FROM_CALL;
  const std::array<const nttforge_problem*, 2> problems{&problem_, &shifted};
  std::array<nttforge_plan*, 2> plans{};
  ASSERT_EQ(nttforge_plans_create(context_, problems.data(), 2, plans.data(), &error_),
            NTTFORGE_OK);
  nttforge_plan_destroy(plans[0]);
  plan_ = plans[1];

  nttforge_buffer* buffer = nullptr;
  ASSERT_EQ(nttforge_buffer_create_pinned(context_, 16, &buffer, &error_), NTTFORGE_OK);
  u32* const data = static_cast<u32*>(nttforge_buffer_data(buffer));
  std::ranges::copy(std::array{1, 2, 5, 3}, data);
  const std::array<nttforge_item, 2> items{
      {{0, data + 2, data + 2, nullptr}, {0, data, data, nullptr}}};
  const nttforge_integer shift{{2}};
  auto call = blank<nttforge_call>();
  call.shift = &shift;
  call.items = items.data();
  call.item_count = 2;
  EXPECT_EQ(nttforge_queue_execute(queue_, plan_, &call, &error_), NTTFORGE_OK) << error_.message;
  nttforge_queue_synchronize(queue_, &error_);
  EXPECT_THAT(std::vector(data, data + 4), testing::ElementsAre(5, 14, 11, 16));
  nttforge_buffer_destroy(buffer);

  shifted.log_n = 99;
  EXPECT_THAT(refusal(nttforge_plans_create(context_, problems.data(), 2, plans.data(), &error_)),
              HasSubstr("at most"));
  EXPECT_THAT(plans, testing::Each(nullptr));
}

TEST_P(CApi, TransformsDeviceMemory) {
  problem_.convention = NTTFORGE_PLONKY2;
  problem_.schedule = "3 threads=32 elements=8";
  ASSERT_EQ(nttforge_plan_create(context_, &problem_, &plan_, nullptr), NTTFORGE_OK);
  auto call = blank<nttforge_call>();
  call.batch = 2;
  auto info = blank<nttforge_plan_info>();
  ASSERT_EQ(nttforge_plan_describe(plan_, &call, &info, nullptr), NTTFORGE_OK);
  EXPECT_EQ(info.output_bytes, 128);
  EXPECT_EQ(info.source, NTTFORGE_FORCED);
  EXPECT_STREQ(info.schedule, problem_.schedule);

  nttforge_buffer* buffer = nullptr;
  ASSERT_EQ(nttforge_buffer_create(context_, info.input_bytes, &buffer, nullptr), NTTFORGE_OK);
  call.in = call.out = nttforge_buffer_data(buffer);
  std::array<u64, 16> words{0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 7};
  EXPECT_EQ(nttforge_queue_upload(queue_, call.out, words.data(), 128, nullptr), NTTFORGE_OK);
  EXPECT_EQ(nttforge_queue_reserve(queue_, plan_, &call, nullptr), NTTFORGE_OK);
  EXPECT_EQ(nttforge_queue_execute(queue_, plan_, &call, nullptr), NTTFORGE_OK);
  EXPECT_EQ(nttforge_queue_download(queue_, words.data(), call.out, 128, nullptr), NTTFORGE_OK);
  EXPECT_EQ(words[9], 18445613771394122749U);
  nttforge_buffer_destroy(buffer);
}

TEST_P(CApi, ReportsFailuresAsStatusesWithMessages) {
  problem_.order = 5;
  EXPECT_THAT(plan_refusal(problem_), HasSubstr("`order` has no value 5"));
  problem_.order = 0;
  problem_.modulus_count = 1;
  EXPECT_THAT(plan_refusal(problem_), HasSubstr("`moduli` is null"));
  const u64 composite = 15;
  problem_.moduli = &composite;
  EXPECT_THAT(plan_refusal(problem_), HasSubstr("not an odd prime"));
  EXPECT_EQ(plan_, nullptr);
  EXPECT_THAT(refusal(nttforge_queue_execute(queue_, nullptr, nullptr, &error_)),
              HasSubstr("`plan` is null"));
  EXPECT_THAT(refusal(nttforge_queue_upload(queue_, nullptr, &composite, 8, &error_)),
              HasSubstr("is null"));
  nttforge_buffer* buffer = nullptr;
  EXPECT_EQ(nttforge_buffer_create(context_, pow2(50), &buffer, &error_), NTTFORGE_OUT_OF_MEMORY);
  EXPECT_THAT(error_.message, HasSubstr("not enough"));
}

TEST_P(CApi, RefusesWhatOnlyAnLdeTakesAsTheOtherInterfacesDo) {
  const std::string refused = refusal_of([] { transform_of("--log-n 3 --log-blowup 1"); });
  EXPECT_THAT(refused, HasSubstr("need the operation lde"));
  EXPECT_EQ(refusal_of([&] { context().plan({.log_n = 3, .log_blowup = 1}); }), refused);
  problem_.blowup = 2;
  EXPECT_EQ(plan_refusal(problem_), refused);
  problem_.blowup = 0;
  problem_.lde_from = NTTFORGE_FROM_COEFFICIENTS;
  EXPECT_EQ(plan_refusal(problem_), refused);
}

TEST_P(CApi, TellsAnEmptyCallFromThePlansOwn) {
  ASSERT_EQ(nttforge_plan_create(context_, &problem_, &plan_, nullptr), NTTFORGE_OK);
  auto call = blank<nttforge_call>();
  const auto input_bytes = [&] {
    auto info = blank<nttforge_plan_info>();
    EXPECT_EQ(nttforge_plan_describe(plan_, &call, &info, nullptr), NTTFORGE_OK);
    return info.input_bytes;
  };
  EXPECT_EQ(input_bytes(), 64);
  call.exact_batch = 1;
  EXPECT_EQ(input_bytes(), 0);
  EXPECT_EQ(nttforge_queue_execute(queue_, plan_, &call, nullptr), NTTFORGE_OK);
  call.size = offsetof(nttforge_call, exact_batch);  // as the first release's header has it
  EXPECT_EQ(input_bytes(), 64);
  const u32 limb = 0;
  call.limbs = &limb;
  EXPECT_EQ(input_bytes(), 0);
}

TEST_P(CApi, TakesALaterReleasesDescriptorUnlessItAsksForMore) {
  struct {
    nttforge_problem known;
    u64 added;
  } later{problem_, 1};
  later.known.size = sizeof later;
  EXPECT_THAT(plan_refusal(later.known), HasSubstr("does not have"));
  later.known.size = 0;
  EXPECT_THAT(plan_refusal(later.known), HasSubstr("set it to sizeof(nttforge_problem)"));
  later.known.size = sizeof later;
  later.added = 0;
  EXPECT_EQ(nttforge_plan_create(context_, &later.known, &plan_, &error_), NTTFORGE_OK);
}

RUN_ON_EACH_DEVICE(CApi);

TEST(CDescriptors, MeanWhatTheFlagsMean) {
  const auto expect_same = [](const nttforge_problem& problem, const std::string& flags) {
    const Transform actual = Transform::of(problem_from(problem).first);
    const Transform expected = transform_of(flags);
    EXPECT_EQ(actual.describe(), expected.describe());
    EXPECT_EQ(
        std::tuple(actual.form, actual.shape.input_bound, actual.extent.in_stride,
                   actual.extent.out_stride, actual.limbs[0].root, actual.limbs[0].shift),
        std::tuple(expected.form, expected.shape.input_bound, expected.extent.in_stride,
                   expected.extent.out_stride, expected.limbs[0].root, expected.limbs[0].shift))
        << flags;
  };
  auto problem = blank<nttforge_problem>();
  expect_same(problem, "--log-n 0");
  problem.field = NTTFORGE_BLS12_377;
  problem.convention = NTTFORGE_GNARK;
  problem.op = NTTFORGE_LDE;
  expect_same(problem, "--log-n 0 --field bls12-377 --convention gnark --op lde");

  const u64 modulus = 97;
  const nttforge_integer root{{33}};
  const nttforge_integer shift{{5}};
  problem = {sizeof problem,
             0,
             1,
             NTTFORGE_LDE,
             NTTFORGE_CYCLIC,
             NTTFORGE_RR,
             NTTFORGE_FROM_EVALUATIONS,
             NTTFORGE_INTERLEAVED,
             NTTFORGE_MONTGOMERY,
             NTTFORGE_LATTIGO,
             4,
             32,
             2,
             3,
             4,
             5,
             &modulus,
             1,
             &root,
             1,
             &shift,
             nullptr,
             1,
             1,
             2,
             NTTFORGE_CONTIGUOUS,
             0,
             NTTFORGE_FROM_CALL,
             0,
             0};
  expect_same(
      problem,
      "--modulus 97 --log-n 1 --op lde --order rr --lde-from evaluations --layout interleaved "
      "--form montgomery --log-blowup 2 --input-bound 2 --batch 3 --in-stride 4 "
      "--out-stride 5 --root 33 --shift 5 --in-length 1 --cosets 1..2 --in-layout contiguous "
      "--shift-from call");
}

}  // namespace
}  // namespace nttforge
