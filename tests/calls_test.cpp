// What one plan lets each call choose: its shift, its items and its size.
#include "generator/lowering/route.hpp"
#include "tests/support/fixtures.hpp"
#include "tools/check/gates.hpp"

namespace nttforge {
namespace {

class Calls : public OnEachDevice {
 protected:
  /// One call through host memory, of 32-bit words.
  std::vector<u32> run(const Plan& plan, std::vector<u32> in, Call call = {}) const {
    std::vector<u32> out(plan.output_bytes(call) / sizeof(u32));
    call.in = in.data();
    call.out = out.data();
    context().queue().execute_host(plan, call);
    return out;
  }

  Plan plan(std::string_view flags) const { return context().plan(problem_of(flags)); }
};

using testing::ElementsAre;

// Modulo 17 the root of order 4 is 13, and that of order 8 is 9.
TEST_P(Calls, BringTheirOwnShift) {
  const Plan forward = plan("--modulus 17 --log-n 2 --batch 1 --shift-from call --shift 3");
  EXPECT_THAT(run(forward, {0, 1, 0, 0}), ElementsAre(3, 5, 14, 12));
  EXPECT_THAT(run(forward, {0, 1, 0, 0}, {.shift = 1}), ElementsAre(1, 13, 16, 4));
  EXPECT_THAT(run(forward, {0, 0, 0, 1}, {.shift = 17 + 2}), ElementsAre(8, 15, 9, 2));
  const Plan inverse = plan("--modulus 17 --log-n 2 --batch 1 --shift-from call --op inverse");
  EXPECT_THAT(run(inverse, {8, 15, 9, 2}, {.shift = 2}), ElementsAre(0, 0, 0, 1));

  EXPECT_THAT(refusal_of([&] { run(forward, {0, 1, 0, 0}, {.shift = 34}); }), HasSubstr("zero"));
  EXPECT_THAT(refusal_of([&] {
                run(plan("--modulus 17 --log-n 2 --batch 1"), {0, 1, 0, 0}, {.shift = 2});
              }),
              HasSubstr("shift-from call"));
}

TEST_P(Calls, OfPlansThatDifferInShiftShareCodeAndTables) {
  const auto resident = [&](const std::string& flags) {
    return engine()
        .plan(transform_of("--log-n 8 --op lde --lde-from evaluations " + flags), "4 / 4,4 / 4")
        ->resident();
  };
  const auto one = resident("--shift-from call");
  const auto seven = resident("--shift-from call --shift 7");
  EXPECT_EQ(one->functions, seven->functions);
  EXPECT_EQ(one->tables, seven->tables);

  const auto three = resident("--shift 3");
  const auto five = resident("--shift 5");
  EXPECT_EQ(three->functions, five->functions);
  EXPECT_EQ(three->tables[0], five->tables[0]);
  EXPECT_NE(three->tables[2], five->tables[2]);
}

TEST_P(Calls, TakeTheNewLayoutsAsTheDocsDefineThem) {
  const std::string small = "--modulus 17 --log-n 2 ";
  EXPECT_THAT(run(plan(small + "--batch 1 --in-length 2"), {1, 1}), ElementsAre(2, 14, 0, 5));
  EXPECT_THAT(run(plan(small + "--batch 1 --op reorder --order nr"), {1, 2, 3, 4}),
              ElementsAre(1, 3, 2, 4));
  EXPECT_THAT(
      run(plan(small + "--batch 2 --op reorder --in-layout interleaved"), {1, 5, 2, 6, 3, 7, 4, 8}),
      ElementsAre(1, 2, 3, 4, 5, 6, 7, 8));
  // X and 1 on both cosets, each in the order nr.
  EXPECT_THAT(
      run(plan(small + "--batch 2 --op lde --cosets 0..1 --order nr"), {0, 1, 0, 0, 1, 0, 0, 0}),
      ElementsAre(1, 16, 13, 4, 1, 1, 1, 1, 9, 8, 15, 2, 1, 1, 1, 1));
  const std::vector<u32> x{1, 16, 13, 4};
  EXPECT_THAT(run(plan(small + "--batch 2 --op multiply --in2-from evaluations --in2-batch shared"),
                  {1, 2, 3, 4, 5, 6, 7, 8}, {.in2 = x.data()}),
              ElementsAre(4, 1, 2, 3, 8, 5, 6, 7));
}

TEST_P(Calls, TransposeATileWhoseLanesAreAllStrands) {
  EXPECT_TRUE(is_right(transform_of("--log-n 4 --batch 37 --in-layout interleaved"),
                       "1 threads=128 elements=4 / 2,1 elements=4"));
}

TEST_P(Calls, ShiftAnLdeWithOrWithoutItsCosetsInTheArguments) {
  for (const char* flags : {"--log-blowup 2", "--log-blowup 7", "--log-blowup 1 --field bn254",
                            "--log-blowup 2 --modulus-bits 60"}) {
    EXPECT_TRUE(is_right(
        transform_of(formatted("--op lde --log-n 7 --shift 5 --shift-from call {}", flags)),
        formatted("2,1 threads=8 elements=4{} / 2,2 threads=32 elements=4",
                  std::string_view(flags).ends_with("254") ? " pieces=2" : "")));
  }
}

TEST_P(Calls, ListMoreItemsThanOneLaunchHolds) {
  EXPECT_TRUE(is_right(
      transform_of(formatted("--modulus-bits 60 --limbs 3 --log-n 7 --ring negacyclic --batch {}",
                             on_host() ? 13 : 401)),
      {}, CallStyle::items));
  EXPECT_TRUE(is_right(transform_of("--field babybear --log-n 8 --batch 37"), "4+4 threads=4",
                       CallStyle::items));
}

TEST_P(Calls, WithBadItemsWriteNothing) {
  const Plan two_limbs = context().plan({.moduli = {17, 97}, .log_n = 2}, "2 threads=1 elements=4");
  const Buffer buffer = context().allocate(24 * sizeof(u32));
  Queue queue = context().queue();
  const std::vector<u32> before(24, 1);
  queue.upload(buffer.data(), before.data(), buffer.size());
  u32* const at = static_cast<u32*>(buffer.data());
  const Item good{0, at, at + 4};
  for (const auto& [bad, reason] : std::vector<std::pair<Item, std::string>>{
           {{2, at + 8, at + 12}, "no limb 2, which item 1 names"},
           {{1, nullptr, at + 12}, "item 1's `in` is null"},
           {{1, at + 8, nullptr}, "item 1's `out` is null"},
           {{1, at + 12, at + 7}, "item 0's `out` overlaps item 1's `out`"},
           {{1, at + 4, at + 12}, "overlaps"},
           {{1, at + 12, at}, "overlaps"},
           {{1, at + 12, at + 13}, "without starting where it does"}}) {
    const std::array items{good, bad};
    EXPECT_THAT(refusal_of([&] { queue.execute(two_limbs, {.items = items}); }), HasSubstr(reason));
  }
  const std::array items{good, Item{1, at, at + 8}};
  EXPECT_THAT(refusal_of([&] { queue.execute(two_limbs, {.in = at, .items = items}); }),
              HasSubstr("takes no `in`"));
  queue.execute(two_limbs, {.items = std::vector<Item>{}});
  std::vector<u32> after(24);
  queue.download(after.data(), at, buffer.size());
  EXPECT_EQ(after, before);

  // Two items may read one input.
  queue.execute(two_limbs, {.items = items});
  queue.download(after.data(), at, 12 * sizeof(u32));
  EXPECT_THAT(std::vector(&after[4], &after[12]), ElementsAre(4, 0, 0, 0, 4, 0, 0, 0));
}

TEST_P(Calls, OfAnySizeAreRightThroughOnePlan) {
  // As the loader would for a GPU, whatever this device is.
  Transform planned =
      transform_of("--modulus-bits 30 --limbs 3 --log-n 9 --ring negacyclic --order nr");
  const Schedule own = Schedule::parse("3,3,3 threads=64 elements=8");
  const CallSizes sizes =
      CallSizes::of(planned, engine().target(), own, [](const Transform& sized) {
        const char* const text = sized.count() < 4
                                     ? "2,2 threads=32 elements=4 / 2,2,1 threads=32 elements=4"
                                     : "4,4,1 threads=32";
        return Choice{Schedule::parse(text), Source::measured, "", Record{}};
      });
  ASSERT_EQ(sizes.others.size(), 2);
  const auto loaded = engine().plan(planned, Choice{own});
  loaded->add_others(sizes, engine().plan_others(planned, sizes));
  const std::array one_limb{2U};
  EXPECT_EQ(loaded->serving({}).choice().schedule, own);
  EXPECT_EQ(loaded->serving({.limbs = one_limb}).passes().size(), 2);
  EXPECT_EQ(loaded->serving({.batch = 1000}).choice().schedule.passes[0].elements, 16);
  for (const auto& [batch, style] : {std::pair(1, CallStyle::packed),
                                     {7, CallStyle::packed},
                                     {1, CallStyle::items},
                                     {5, CallStyle::items}}) {
    const Transform sized = planned.resized(batch, 3);
    Workbench bench(engine(), sized, 3, style);
    EXPECT_NO_THROW(check_everything(bench, Plan(loaded))) << batch;
  }
}

// A slice is 256 MiB, which the CPU would take minutes for, so the test cuts a small call itself.
TEST_P(Calls, GoThroughTheWorkspaceInSlices) {
  for (const char* flags : {"--lde-from evaluations", "--in-stride 200",
                            "--lde-from evaluations --layout interleaved"}) {
    const Transform transform = transform_of(formatted("--op lde --log-n 6 --batch 7 {}", flags));
    const auto loaded = engine().plan(
        transform, transform.shape.from_evaluations ? "3 elements=8 / 3,3 elements=8 / 3 elements=8"
                                                    : "3,3 elements=8");
    const Operands operands = Operands::random(transform, 1);
    const Buffer in = context().allocate(transform.input_bytes());
    const Buffer out =
        context().allocate(std::max(transform.input_bytes(), transform.output_bytes()));
    const Buffer& source = transform.shape.has_layout(Layout::interleaved) ? in : out;
    Queue queue = context().queue();
    queue.upload(source.data(), operands.in.data(), in.size());
    const Call call{.in = source.data(), .out = out.data()};
    CheckedCall checked = loaded->check(call, Memory::device).value();
    checked.slice_batch = 3;
    const Buffer workspace = context().allocate(
        checked.route.workspace_bytes(transform.shape, {3, 1, transform.extent.in_stride}));
    loaded->launch_directly(checked, nullptr, engine().device()->identify(nullptr),
                            workspace.data());
    const Words actual(transform.output().span(), 8);
    queue.download(actual.data(), out.data(), actual.size_bytes());
    EXPECT_TRUE(actual == reference_output(transform, operands)) << flags;
  }
}

TEST_P(Calls, HaveTheirPlansMadeTogether) {
  const std::vector<Plan> plans = context().plans({problem_of("--modulus 17 --log-n 1 --batch 1"),
                                                   problem_of("--modulus 17 --log-n 2 --batch 1")});
  EXPECT_THAT(run(plans.at(0), {1, 2}), ElementsAre(3, 16));
  EXPECT_THAT(run(plans.at(1), {0, 1, 0, 0}), ElementsAre(1, 13, 16, 4));
  EXPECT_THAT(refusal_of([&] {
                context().plans({{.log_n = 3}, {.log_n = 99}});
              }),
              HasSubstr("at most"));
}

RUN_ON_EACH_DEVICE(Calls);

TEST(Routes, KeepALargeLdesWorkspaceToAFewTransforms) {
  const Transform transform = transform_of("--op lde --lde-from evaluations --log-n 22 --batch 38");
  const Target target = Target::named("sm_90");
  const Route route = Route::of(
      transform.shape, lower(transform.shape, target, heuristic_choice(transform, target).schedule),
      false);
  EXPECT_EQ(route.slice(transform.shape, transform.extent, false), 8);
}

TEST(CallSizes, FollowTheShippedPlansOfAnH100) {
  Engine engine(
      {.arch = "sm_90", .database = test_options("").database, .cache = test_options("").cache},
      nullptr);
  const Transform open = Transform::of(problem_of("--log-n 12 --order nr"));
  const CallSizes sizes = engine.call_sizes(open, engine.target(), engine.choose(open).schedule);
  EXPECT_LE(sizes.others.size(), 6);
  const auto index = sizes.other_for(open.extent, {.batch = 4096});
  EXPECT_EQ(sizes.others.at(index.value()).choice.schedule,
            engine.choose(transform_of("--log-n 12 --order nr --batch 4096")).schedule);
  EXPECT_TRUE(
      engine.call_sizes(Transform::of(problem_of("--log-n 12 --batch 1")), engine.target(), {})
          .others.empty());
}

}  // namespace
}  // namespace nttforge
