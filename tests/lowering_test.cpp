#include "generator/search/space.hpp"
#include "tests/support/draws.hpp"
#include "tests/support/fixtures.hpp"
#include "tools/check/gates.hpp"

namespace nttforge {
namespace {

std::vector<Pass> default_passes(const Transform& transform, const std::string& arch) {
  const Target target = Target::named(arch);
  return lower(transform.shape, target, Space(transform, target).heuristic());
}

TEST(ScheduleText, RoundTripsAndLowersToBijections) {
  Draws draws(1);
  for (unsigned i = 0; i < 300; ++i) {
    const Target target = Target::named(std::array{"gfx1100", "sm_90", "gfx942"}.at(i % 3));
    const Shape shape = transform_of(draws.problem(16)).shape;
    const Schedule schedule = draws.schedule(shape, target, 1 + i % 4);
    EXPECT_EQ(Schedule::parse(schedule.to_string()), schedule);
    EXPECT_NO_THROW(check_layouts(lower(shape, target, schedule))) << schedule.to_string();
  }
}

TEST(ScheduleText, IsRefusedWithTheReason) {
  const Shape shape = transform_of("--log-n 14").shape;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"/", "no passes"},
      {"4,4 / ,", "starts with its stages"},
      {"4,x", "needs a number"},
      {"4,4 speed=9", "unknown setting"},
      {"4,4 lds=diagonal", "must be one of"},
      {"4,4 / 4", "add up to 12 bits"},
      {"5,3 / 3,3", "does not suit elements=16"},
      {"4,4 threads=96 / 3,3", "power of two"},
      {"4,4 threads=8 / 3,3", "cannot hold"},
      {"4,4,4,2 threads=1024", "bytes of LDS"},
      {"4,4 wave=16 / 3,3", "wave=16 needs a size that gfx1100 has"},
      {"4,4 early / 3,3", "early=on needs sm_90 or later"},
      {"4+4+4,2", "at most two legs"},
      {"4,4 lag=8 / 3,3", "lag=8 needs a second leg that waits"},
      {"4,4 pieces=2 / 3,3", "power of two up to 1"},
      {"4,4 registers=9 / 3,3", "needs a cap from 24"},
      {std::string(9000, '4'), "over 8192 bytes"}};
  for (const auto& entry : cases) {
    const auto attempt = [&] {
      lower(shape, Target::named("gfx1100"), Schedule::parse(entry.first));
    };
    EXPECT_THAT(refusal_of(attempt), HasSubstr(entry.second));
  }
}

TEST(Heuristic, CoversEverySizeWithSmallTables) {
  const std::array families{"--order nr --shift 7",
                            "--order nn --layout interleaved --batch 157",
                            "--field babybear --op inverse --order rn --shift 3",
                            "--field bls12-381 --order rr",
                            "--modulus-bits 60 --op multiply",
                            "--op lde --lde-from evaluations --order nr"};
  for (unsigned log_n = 0; log_n <= 30; ++log_n) {
    for (std::size_t i = 0; i < families.size(); ++i) {
      // Large sizes have many schedules to rank, so there the families take turns.
      if ((log_n > 27 && i == 2) || (log_n > 13 && (log_n + i) % 5 != 0)) continue;
      const Transform transform = transform_of(formatted("{} --log-n {}", families.at(i), log_n));
      u64 table_bytes = 0;
      for (const Pass& pass : default_passes(transform, (log_n + i) % 2 == 0 ? "sm_90" : "gfx1100"))
        table_bytes += pass.table_bytes;
      if (log_n >= 24)
        EXPECT_LT(table_bytes, pow2(transform.shape.log_out()) * transform.shape.words.bytes / 4)
            << transform.describe();
    }
  }
}

TEST(Heuristic, TakesOneKernelForWhatFitsInABlock) {
  for (const char* flags :
       {"--order nn", "--op multiply --modulus-bits 60 --limbs 2 --ring negacyclic",
        "--op lde --lde-from evaluations --field babybear",
        "--field bn254 --op inverse --shift 5"}) {
    for (const char* arch : {"sm_90", "gfx1100"}) {
      for (const char* size : {"--log-n 8", "--log-n 10 --batch 512"}) {
        EXPECT_EQ(default_passes(transform_of(formatted("{} {}", flags, size)), arch).size(), 1)
            << flags << size << arch;
      }
    }
  }
}

TEST(Heuristic, LetsLegsWaitOnlyWhereThatHasBeenMeasured) {
  const Transform transform = transform_of("--log-n 18 --batch 512 --order nr");
  EXPECT_TRUE(default_passes(transform, "sm_90").at(0).waits());
  EXPECT_TRUE(std::ranges::none_of(default_passes(transform, "gfx1100"), &Pass::waits));
}

TEST(LdsLayouts, PaddingAndSwizzlingRemoveTheConflictsOfALinearOne) {
  const Transform transform = transform_of("--log-n 12 --order nr");
  const Target target = Target::named("sm_90");
  const auto lowered = [&](const std::string& style) {
    return lower(transform.shape, target, Schedule::parse("4,4,4 lds=" + style))[0];
  };
  EXPECT_EQ(Work::of(transform, target, lowered("linear")).bank_conflicts, 8);
  EXPECT_EQ(Work::of(transform, target, lowered("padded")).bank_conflicts, 1);
  EXPECT_EQ(Work::of(transform, target, lowered("swizzled")).bank_conflicts, 1);
  EXPECT_EQ(lowered("swizzled").lds_bytes, 4096 * 8);
}

TEST(LdsLayouts, ASwizzleFreesAllFourPhasesWherePaddingCannot) {
  const Transform transform = transform_of("--field babybear --log-n 12 --order nr");
  const Target target = Target::named("sm_90");
  const auto conflicts = [&](const std::string& style) {
    const Pass pass = lower(transform.shape, target, Schedule::parse("4,4,4 lds=" + style))[0];
    return Work::of(transform, target, pass).bank_conflicts;
  };
  EXPECT_EQ(conflicts("padded"), 2);
  EXPECT_EQ(conflicts("swizzled"), 1);
}

TEST(Routes, NeedTheWorkspaceThatTheDocsState) {
  // In inputs' sizes: out of place, then in place.
  const auto workspace = [](const std::string& flags) {
    const Transform transform = transform_of(flags + " --log-n 16 --batch 31");
    const std::vector<Pass> passes = default_passes(transform, "sm_90");
    const auto inputs = [&](bool in_place) {
      const Route route = Route::of(transform.shape, passes, in_place);
      return double(route.workspace_bytes(transform.shape, transform.extent)) /
             double(transform.input_bytes());
    };
    return std::pair{inputs(false), inputs(true)};
  };
  EXPECT_EQ(workspace("--order nr"), std::pair(0.0, 0.0));
  EXPECT_EQ(workspace("--order rn --op inverse --shift 3 --layout interleaved"),
            std::pair(0.0, 0.0));
  EXPECT_EQ(workspace("--order nn"), std::pair(0.0, 1.0));
  EXPECT_EQ(workspace("--op lde --log-blowup 3"), std::pair(0.0, 1.0));
  EXPECT_EQ(workspace("--op lde --log-blowup 3 --lde-from evaluations"), std::pair(1.0, 1.0));
  EXPECT_EQ(workspace("--op multiply"), std::pair(1.0, 1.0));
}

TEST(Targets, AreFoundByTheirNames) {
  EXPECT_EQ(Target::named("gfx90a:sramecc+:xnack-").arch, "gfx90a");
  EXPECT_EQ(Target::named("gfx1102").wave_sizes, std::vector{32U});
  EXPECT_EQ(Target::named("gfx908").wave_sizes, std::vector{64U});
  EXPECT_FALSE(Target::named("sm_100").listed);
  for (const char* name :
       {"", "gfx", "h100", "sm_90:xnack+", "gfx1100:fast", "../gfx1100", "gfx11 00"}) {
    EXPECT_THAT(refusal_of([&] { Target::named(name); }), HasSubstr("unknown")) << name;
  }
}

}  // namespace
}  // namespace nttforge
