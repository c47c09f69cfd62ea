// The templates, and the GPU compilers, neither of which needs a GPU.
#include <elf.h>

#include "generator/search/space.hpp"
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
    for (const char* flags : {"--op lde --shift 7", "--modulus-bits 60 --limbs 2 --op multiply", "--modulus-bits 62",
                              "--modulus-bits 64", "--field babybear --layout interleaved", "--field bn254 --op inverse"}) {
      const Transform transform = transform_of(formatted("--log-n 8 {}", flags));
      const Shape& shape = transform.shape;
      kernels.push_back(pass_kernel(shape, target, lower(shape, target, draws.schedule(shape, target, 2))[0]));
    }
    const Transform transform = transform_of("--log-n 1");
    const PrimeField field(transform.limbs[0].modulus);
    kernels.push_back(table_kernel(transform.shape.words, target));
    kernels.push_back(contract_kernel(transform.shape.words, target, contracts_of(transform.shape.words, field), ArithmeticForm::native, 0));
  }
  for (const Kernel& kernel : kernels) {
    const Finished rendered = run_process({python, NTTFORGE_SOURCE "/tests/render_with_jinja2.py", NTTFORGE_SOURCE "/templates"}, kernel.context);
    ASSERT_EQ(rendered.status, 0) << rendered.errors;
    ASSERT_EQ(rendered.output, kernel.source) << kernel.name;
  }
}

class CrossCompiling : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string missing = refusal_of<Error>([&] { engine_.cache().compiler(); });
    if (missing.ends_with("was not found") && !environment("CI")) GTEST_SKIP() << missing;
  }

  /// Compiles the plan that a user gets with no tuning.
  void expect_real_code(const Workload& workload) {
    const Target& target = engine_.target();
    const Shape& shape = workload.transform.shape;
    for (const Pass& pass : lower(shape, target, Space(workload.transform, target).heuristic())) {
      const std::string code = engine_.cache().code(pass_kernel(shape, target, pass));
      EXPECT_EQ(read_at<Elf64_Ehdr>(code, 0).e_machine, target.backend == Backend::hip ? EM_AMDGPU : EM_CUDA);
      const Resources resources = engine_.cache().compiler().resources(code);
      EXPECT_GT(resources.registers, 0);
      if (target.backend == Backend::hip) EXPECT_EQ(resources.scratch_bytes, 0) << workload.name << ": " << pass.schedule.to_string();
    }
  }

  Engine engine_{test_options(GetParam()), nullptr};
};

TEST_P(CrossCompiling, GivesRealCodeForTheDefaultPlans) {
  const std::vector<Workload> workloads = load_suite("default");
  const std::size_t step = GetParam() == "gfx1100" ? 1 : 8;
  for (std::size_t i = 0; i < workloads.size(); i += step) expect_real_code(workloads[i]);
}

INSTANTIATE_TEST_SUITE_P(, CrossCompiling, testing::Values("gfx1100", "gfx1151", "gfx1201", "gfx90a", "gfx942", "sm_90"),
                         [](const auto& run) { return run.param; });

}  // namespace
}  // namespace nttforge
