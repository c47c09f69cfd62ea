// AMD machine code, read for what no emulator shows: waits that are missing, and stalls.
#include "runtime/compilers/amd_scan.hpp"
#include "tests/support/fixtures.hpp"
#include "tuning_db/plan_text.hpp"

namespace nttforge {
namespace {

TEST(AmdScan, FindsEachRulesMissingWait) {
  const auto faults = [](HazardRule rule, std::string_view between) {
    return missing_waits(
               formatted(
                   "\tv_cndmask_b32_e32 v9, 0, v9, vcc_lo\n\tv_add_co_u32 v0, vcc_lo, v1, v2\n{}"
                   "\tv_add_co_ci_u32_e32 v3, vcc_lo, v4, v5, vcc_lo\n",
                   between),
               rule)
        .size();
  };
  using enum HazardRule;
  for (const HazardRule rule : {two_states, mask_rewritten, vector_has_read})
    EXPECT_EQ(faults(rule, ""), 1);
  EXPECT_EQ(faults(two_states, "\ts_nop 0\n"), 1);
  EXPECT_EQ(faults(two_states, "\ts_nop 1\n"), 0);
  EXPECT_EQ(faults(mask_rewritten, "\ts_waitcnt_depctr depctr_va_vcc(0)\n"), 0);
  EXPECT_EQ(faults(vector_has_read, "\ts_wait_alu 0xfffe\n"), 1);
  EXPECT_EQ(faults(vector_has_read, "\ts_wait_alu 0xfffd\n"), 0);
}

TEST(AmdScan, CountsAStallOnlyWhereNoDelayIsDeclared) {
  const auto cycles = [](std::string_view between) {
    return vector_cycles(
        formatted("\tv_mul_lo_u32 v0, v1, v2\n{}\tv_add_nc_u32_e32 v3, v0, v4\n", between));
  };
  EXPECT_EQ(cycles("").adds, 1);
  EXPECT_EQ(cycles("").multiplies, 1);
  EXPECT_EQ(cycles("").stalls, 4);
  EXPECT_EQ(cycles("\tv_mov_b32_e32 v7, v8\n").stalls, 3);
  EXPECT_EQ(cycles("\ts_delay_alu instid0(VALU_DEP_1)\n").stalls, 0);
}

class AmdCode : public testing::TestWithParam<std::string> {
 protected:
  static constexpr double most_stalling = 1.1;

  /// A compiler that lacks the target, or its waits, must refuse it; another test sees to that.
  void SetUp() override {
    try {
      waves_ = engine_.buildable_target().wave_sizes;
    } catch (const NotInstalled& error) {
      ASSERT_FALSE(environment("CI")) << error.what();
      GTEST_SKIP() << error.what();
    } catch (const Error& error) {
      ASSERT_THAT(error.what(),
                  testing::AnyOf(HasSubstr("cannot compile for it"), HasSubstr("install ROCm")));
      GTEST_SKIP() << error.what();
    }
  }

  /// What is wrong with the kernel's machine code.
  std::string faults_of(const Kernel& kernel) {
    const std::string code = engine_.cache().code(kernel);
    const Compiler& compiler = engine_.cache().compiler();
    const auto early =
        missing_waits(compiler.assembly(kernel, code), hazard_rule(engine_.target(), kernel.wave));
    if (!early.empty())
      return formatted("{} waits are missing, first before {}", early.size(), early[0]);
    const Resources resources = compiler.resources(code);
    const double cycles = resources.instructions->cycles();
    const double stalling = 1 + resources.stall_cycles / cycles;
    return stalling > most_stalling ? formatted("it stalls {:.2f} times", stalling) : "";
  }

  Kernel small_kernel(const std::string& field, const std::string& settings) const {
    const Shape shape = transform_of(field + " --log-n 4 --shift 5").shape;
    return pass_kernels(shape, engine_.target(), Schedule::parse(settings))[0];
  }

  Engine engine_{test_options(GetParam()), nullptr};
  std::vector<unsigned> waves_;
};

TEST_P(AmdCode, OfShippedPlansNeitherStallsNorSkipsAWait) {
  const std::vector<Record> winners = shipped_winners(GetParam());
  const std::size_t step = environment("NTTFORGE_TEST_ALL_PLANS") ? 1 : 11;
  for (std::size_t i = 0; i < winners.size(); i += step) {
    const Shape shape = workload_of(winners[i].problem).transform.shape;
    for (const Kernel& kernel :
         pass_kernels(shape, engine_.target(), Schedule::parse(winners[i].schedule)))
      EXPECT_EQ(faults_of(kernel), "") << winners[i].problem << ": " << kernel.name;
  }
}

TEST_P(AmdCode, OfEveryArithmeticFormNeitherStallsNorSkipsAWait) {
  for (const char* field :
       {"--field goldilocks", "--field bn254", "--field babybear", "--modulus-bits 30",
        "--modulus-bits 32 --word-bits 32", "--modulus-bits 56", "--modulus-bits 60",
        "--modulus-bits 62", "--modulus-bits 64"}) {
    for (const ArithmeticForm form : values_of<ArithmeticForm>()) {
      for (const unsigned wave : waves_) {
        const std::string settings =
            formatted("2,2 elements=4 form={} wave={}", name_of(form), wave);
        EXPECT_EQ(faults_of(small_kernel(field, settings)), "") << field << ": " << settings;
      }
    }
  }
  const std::string legs = engine_.target().legs_may_wait ? "2+2 threads=4 elements=4"
                                                          : "2+2 threads=4 elements=4 slab=8";
  EXPECT_EQ(faults_of(small_kernel("--field goldilocks", legs)), "");
}

// Assembly is what hides a dependency from the compiler.
TEST_P(AmdCode, WithPlantedAssemblyIsCaught) {
  if (GetParam() == "gfx90a") GTEST_SKIP() << "it has neither hazards nor such stalls";
  const bool is_rdna = engine_.target().is_rdna;
  Kernel kernel = small_kernel("--field goldilocks", "2,2 elements=4");
  const std::string sound = "return __builtin_addc(a, b, carry, &carry);";
  kernel.source.replace(
      kernel.source.find(sound), sound.size(),
      formatted(
          R"(asm("v_add_co_u32 %0, {0}, %0, %1\n{1} %0, {0}, %0, %0, {0}" : "+v"(a) : "v"(b) : "vcc"); return a;)",
          is_rdna ? "vcc_lo" : "vcc", is_rdna ? "v_add_co_ci_u32" : "v_addc_co_u32"));
  EXPECT_THAT(faults_of(kernel),
              HasSubstr(GetParam().starts_with("gfx11") ? "stalls" : "waits are missing"));
}

INSTANTIATE_TEST_SUITE_P(, AmdCode,
                         testing::Values("gfx1100", "gfx1151", "gfx1201", "gfx90a", "gfx942",
                                         "gfx950"),
                         [](const auto& run) { return run.param; });

class OldHiprtc : public WithProgram {};

TEST_F(OldHiprtc, BuildsNothingWhoseHazardsItDoesNotKnow) {
  if (nttforge("devices").output.find("libhiprtc.so.6.3") == std::string::npos)
    GTEST_SKIP() << "this needs hiprtc 6.3";
  for (const char* command : {"emit --what object --out /dev/null/none", "tune", "explain"})
    expect_refusal(nttforge(command, {"--arch", "gfx1201", "--log-n", "4"}), "install ROCm 7.2", 1);
  expect_refusal(nttforge("db pack --arch gfx1201 --log-n 4 --out", {path("pack")}),
                 "install ROCm 7.2", 1);
  expect_refusal(nttforge("explain --arch gfx1100 --log-n 4 --schedule", {"4 wave=64"}),
                 "in wave64", 1);
  const Finished tuned =
      nttforge("tune --arch gfx1100 --log-n 4 --verbose --budget 1ms --min-trials 12 --exhaustive");
  EXPECT_THAT(tuned.output, HasSubstr("best of 12 trials"));
  EXPECT_THAT(tuned.errors, testing::Not(HasSubstr("wave")));
}

}  // namespace
}  // namespace nttforge
