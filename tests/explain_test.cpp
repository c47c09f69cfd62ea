#include <nlohmann/json.hpp>

#include "generator/search/work.hpp"
#include "runtime/compilers/sass.hpp"
#include "tests/support/fixtures.hpp"
#include "tools/explain/launch_totals.hpp"
#include "tools/explain/profiler.hpp"

namespace nttforge {
namespace {

Work work_of(std::string_view flags, std::string_view schedule) {
  const Transform transform = transform_of(flags);
  const Target target = Target::named("sm_90");
  return Work::of(transform, target,
                  lower(transform.shape, target, Schedule::parse(schedule)).at(0));
}

TEST(Work, CountsConflictsOfMergedAccesses) {
  const Work padded = work_of("--field babybear --log-n 12", "4,4,4");
  EXPECT_EQ(padded.lds_wavefronts, 64);
  EXPECT_EQ(padded.lds_conflicts, 0);
  // The last stage reads 16 adjacent words in four accesses.
  const Work linear = work_of("--field babybear --log-n 12", "4,4,4 lds=linear");
  EXPECT_EQ(linear.lds_wavefronts - linear.lds_conflicts, 64);
  EXPECT_GT(linear.lds_conflicts, 0);
}

TEST(Work, CountsBothOperandsOfAProduct) {
  const Work one = work_of("--log-n 8 --order nr", "4,4 threads=16 direct");
  const Work product = work_of("--log-n 8 --op multiply", "4,4,4,4 threads=16 direct");
  EXPECT_EQ(product.exchanges, 3 * one.exchanges);
  EXPECT_EQ(product.accesses.size(), 3);
}

TEST(LaunchTotals, CountEachOperandAndEachLaunchOfTwoLegs) {
  const Target target = Target::named("sm_90");
  const auto totals = [&](std::string_view flags, std::string_view schedule) {
    const Transform transform = transform_of(flags);
    return LaunchTotals::of(transform, target,
                            lower(transform.shape, target, Schedule::parse(schedule)).at(0));
  };
  const LaunchTotals single = totals("--log-n 12 --batch 1024", "4,4,4");
  EXPECT_EQ(single.waves, 8 * 1024);
  EXPECT_NEAR(double(single.dram_bytes), 64 << 20, 64 << 10);
  EXPECT_EQ(totals("--log-n 16 --batch 8192 --order nr", "4,4+4,4").launches, 2);
  EXPECT_EQ(totals("--log-n 16 --op multiply", "4,4 / 4,4,4,4 / 4,4").launches, 2);
}

TEST(Sass, FollowsGuardsAndTheShorterArm) {
  // Pairs of words, as cuobjdump prints them for sm_90.
  const std::vector<u64> words{
      0x000000000000094d, 0x000fea0003800000,  // @P0 EXIT
      0x0000000f06027c25, 0x004fc8000f8e0002,  // IMAD.WIDE.U32
      0x0000000128007824, 0x000fe200078e022b,  // IMAD.IADD
      0x00000000000c8947, 0x000fea0003800000,  // @!P0 BRA, over three instructions
      0x0004001306007986, 0x000fe2000c101908,  // STG.E
      0x0004001306007986, 0x000fe2000c101908,  // STG.E
      0x000000000000794d, 0x000fea0003800000,  // EXIT
      0x002000020c007986, 0x0001e2000c101b0a,  // STG.E.64
      0x000000000000794d, 0x000fea0003800000,  // EXIT
      0xfffffffc00fc7947, 0x000fc0000383ffff,  // BRA to itself
      0x0000000000007918, 0x000fc00000000000,  // NOP
      0x0000000000007918, 0x000fc00000000000};
  const std::string_view code(reinterpret_cast<const char*>(words.data()),
                              words.size() * sizeof(u64));
  EXPECT_THAT(count_sass(code, 90).by_kind, testing::ElementsAre(1, 1, 0, 0, 1, 3));
  EXPECT_EQ(count_sass(code, 900).total, 10);
  EXPECT_FALSE(count_sass(code, 900).has_mix());
}

TEST(ProfilerCommands, SuitTheArchitectureAndSurviveAShell) {
  Request request;
  request.flags["--shift"] = "it's $HOME; *";
  const auto commands = [&](const char* arch) {
    return profiler_commands(request, Target::named(arch), Schedule::parse("4 / 4"));
  };
  EXPECT_THAT(commands("host"), testing::IsEmpty());
  EXPECT_THAT(commands("gfx1100"), testing::Contains(HasSubstr(" SQC_LDS_BANK_CONFLICT")));
  EXPECT_THAT(commands("gfx90a"), testing::Contains(HasSubstr(" SQ_LDS_BANK_CONFLICT")));
  const std::string script = "ncu() { printf '<%s>' \"$@\"; }; " + commands("sm_90").at(0);
  EXPECT_THAT(run_process({"sh", "-c", script}).output,
              HasSubstr(formatted("<--shift><it's $HOME; *><--schedule><{}>",
                                  Schedule::parse("4 / 4").to_string())));
}

using Explaining = WithProgram;

TEST_F(Explaining, ComparesSchedulesSideBySide) {
  const std::string command =
      "explain --arch host --field babybear --log-n 12 --schedule 4,4,4 --against";
  EXPECT_THAT(nttforge(command, {"3,3/3,3"}).output,
              testing::ContainsRegex(
                  "Pass 1\nkernel +[a-z0-9_]+_r16x16x16_t256 +[a-z0-9_]+_r8x8_t256\n.*Pass 2\n"));
  const auto plan = nlohmann::json::parse(nttforge(command, {"3,3/3,3", "--json"}).output);
  EXPECT_EQ(plan["kernels"].size(), 1);
  EXPECT_EQ(plan["against"]["kernels"].size(), 2);
  EXPECT_EQ(nttforge(command, {"3"}).status, 2);
}

TEST_F(Explaining, FindsThePredictedLdsAccessesInCompiledCode) {
  const std::string flags = "--field babybear --log-n 12";
  const std::string schedule = "4,4,4 lds=linear";
  for (const char* arch : {"sm_80", "sm_90"}) {
    if (nttforge(formatted("emit --arch {} --log-n 1 --what asm --out {}", arch, path("out")))
            .status != 0)
      GTEST_SKIP() << "NVRTC is not installed";
    const Finished finished =
        nttforge(formatted("explain --json --arch {} {} --schedule", arch, flags), {schedule});
    const auto kernel = nlohmann::json::parse(finished.output)["kernels"][0];
    // As the model assumes, the last 16 gets have merged into four.
    EXPECT_EQ(kernel["instructions"]["lds"], 3 * 16 + 4);
    EXPECT_EQ(kernel["per_launch"]["wave_instructions"],
              8 * kernel["instructions"]["total"].get<u64>());
  }
}

}  // namespace
}  // namespace nttforge
