// The templates, and the GPU compilers, neither of which needs a GPU.
#include <elf.h>

#include <regex>

#include "runtime/compilers/elf.hpp"
#include "tests/support/draws.hpp"
#include "tests/support/fixtures.hpp"

namespace nttforge {
namespace {

TEST(Templates, RenderTheSameInPythonsJinja2) {
  const std::string python = NTTFORGE_PYTHON;
  if (python.ends_with("NOTFOUND")) GTEST_SKIP() << "no Python has Jinja2";
  Draws draws(3);
  std::vector<Kernel> kernels;
  for (const char* arch : {"sm_90", "gfx1100", "gfx942", "host"}) {
    const Target target = Target::named(arch);
    kernels.push_back(compare_kernel(target));
    for (const char* flags :
         {"--op lde --shift 7", "--modulus-bits 60 --limbs 2 --op multiply", "--modulus-bits 62",
          "--modulus-bits 64", "--field babybear --layout interleaved",
          "--field bn254 --op inverse"}) {
      const Transform transform = transform_of(formatted("--log-n 8 {}", flags));
      const Shape& shape = transform.shape;
      kernels.push_back(
          pass_kernel(shape, target, lower(shape, target, draws.schedule(shape, target, 2))[0]));
    }
    const Transform transform = transform_of("--log-n 1");
    const PrimeField field(transform.limbs[0].modulus);
    kernels.push_back(table_kernel(transform.shape.words, target));
    kernels.push_back(contract_kernel(transform.shape.words, target,
                                      transform.shape.words.contracts(transform.shape.words, field),
                                      ArithmeticForm::native, 0));
  }
  for (const Kernel& kernel : kernels) {
    const Finished rendered = run_process(
        {python, NTTFORGE_SOURCE "/tests/render_with_jinja2.py", NTTFORGE_SOURCE "/templates"},
        kernel.context);
    ASSERT_EQ(rendered.status, 0) << rendered.errors;
    ASSERT_EQ(rendered.output, kernel.source) << kernel.name;
  }
}

TEST(Kernels, StayAsTheDocsShowThem) {
  const Shape shape = transform_of("--field babybear --log-n 4 --order nr").shape;
  const Schedule schedule = Schedule::parse("2,2 threads=4 elements=4 direct");
  const std::string source = pass_kernels(shape, Target::named("sm_90"), schedule)[0].source;
  EXPECT_EQ(source, read_file(NTTFORGE_SOURCE "/docs/sixteen_points.cu"))
      << "if the change is meant, emit it again as docs/architecture.md says";
}

TEST(Kernels, HaveNoLongLineAndNoIdleArithmetic) {
  const std::regex idle_arithmetic(R"( ([+^]|<<|>>) 0u?\b| [*/] 1u?\b|\b0 \*)");
  Draws draws(4);
  for (unsigned i = 0; i < 120; ++i) {
    const Target target = Target::named(std::array{"sm_90", "gfx1100", "host"}.at(i % 3));
    const Shape shape = transform_of(draws.problem(i % 2 == 0 ? 10 : 22)).shape;
    const std::string source =
        pass_kernel(shape, target,
                    lower(shape, target, draws.schedule(shape, target, 1 + i % 4)).back())
            .source;
    for (const std::string_view line : split(source, "\n")) ASSERT_LE(line.size(), 160) << line;
    const std::string kernel = source.substr(source.rfind("\nKERNEL("));
    std::smatch idle;
    ASSERT_FALSE(std::regex_search(kernel, idle, idle_arithmetic))
        << idle[0] << idle.suffix().str().substr(0, 80);
  }
}

class CrossCompiling : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string missing = refusal_of<Error>([&] { engine_.buildable_target(); });
    if (missing.ends_with("was not found") && !environment("CI")) GTEST_SKIP() << missing;
    if (missing.find("install ROCm") != std::string::npos) GTEST_SKIP() << missing;
  }

  /// Compiles the plan that a user gets with no tuning: the shipped one, if there is one.
  void expect_real_code(const Workload& workload) {
    const Target& target = engine_.target();
    const Shape& shape = workload.transform.shape;
    const Choice choice = engine_.choose(workload.transform);
    for (const Pass& pass : lower(shape, target, choice.schedule)) {
      const std::string code = engine_.cache().code(pass_kernel(shape, target, pass));
      EXPECT_EQ(read_at<Elf64_Ehdr>(code, 0).e_machine,
                target.backend == Backend::hip ? EM_AMDGPU : EM_CUDA);
      const Resources resources = engine_.cache().compiler().resources(code);
      EXPECT_GT(resources.registers, 0);
      if (target.backend == Backend::hip && choice.source != Source::measured)
        EXPECT_EQ(resources.scratch_bytes, 0) << workload.name << ": " << pass.schedule.to_string();
    }
  }

  Engine engine_{
      {.arch = GetParam(), .database = test_options("").database, .cache = test_options("").cache},
      nullptr};
};

TEST_P(CrossCompiling, GivesRealCodeForTheDefaultPlans) {
  const std::vector<Workload> workloads = load_suite("default");
  const std::size_t step = GetParam() == "gfx1100" ? 1 : 11;
  for (std::size_t i = 0; i < workloads.size(); i += step) expect_real_code(workloads[i]);
}

// A driver can load machine code from a newer NVRTC, but not its PTX.
TEST_P(CrossCompiling, GivesMachineCodeNotPtx) {
  if (GetParam() != "sm_90") GTEST_SKIP() << "only NVRTC has both";
  const std::string code = engine_.cache().code(compare_kernel(engine_.target()));
  EXPECT_FALSE(elf_section(code, ".text.compare").empty());
}

// What the estimated plans for the card that we lack are held to.
TEST_P(CrossCompiling, KeepsTheLargeGoldilocksPlansWithinTheirBudget) {
  if (GetParam() != "gfx1100") GTEST_SKIP() << "the budget is for gfx1100";
  // In natural order the cache bounds the time, so the search spends cycles to spare it.
  for (const auto& [flags, most_cycles, most_conflicts] :
       {std::tuple("--log-n 24 --op lde --log-blowup 3 --shift 7 --order nr", 500, 4),
        std::tuple("--log-n 24 --op lde --log-blowup 3 --shift 7", 550, 2),
        std::tuple("--log-n 27", 550, 1)}) {
    const Transform transform = transform_of(flags);
    const Choice choice = engine_.choose(transform);
    EXPECT_TRUE(choice.record);
    if (choice.source == Source::measured) continue;  // then the card has had its say
    EXPECT_EQ(choice.schedule.passes.size(), 2);
    double cycles = 0;
    for (const Pass& pass : lower(transform.shape, engine_.target(), choice.schedule)) {
      const std::string code =
          engine_.cache().code(pass_kernel(transform.shape, engine_.target(), pass));
      const InstructionMix mix = engine_.cache().compiler().resources(code).instructions.value();
      cycles += mix.cycles() / pass.schedule.elements;
      EXPECT_LE(Work::of(transform, engine_.target(), pass).bank_conflicts, most_conflicts)
          << flags;
    }
    EXPECT_GT(cycles, 200);
    EXPECT_LE(cycles, most_cycles) << flags;
  }
}

INSTANTIATE_TEST_SUITE_P(, CrossCompiling,
                         testing::Values("gfx1100", "gfx1151", "gfx1201", "gfx90a", "gfx942",
                                         "sm_90"),
                         [](const auto& run) { return run.param; });

}  // namespace
}  // namespace nttforge
