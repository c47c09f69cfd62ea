// Schedule text, through parsing and lowering to kernel source. The first byte picks the problem.
#include "generator/code/kernel.hpp"
#include "tools/check/gates.hpp"
#include "tools/common/suite.hpp"

extern "C" int LLVMFuzzerTestOneInput(const char* data, std::size_t size) {
  using namespace nttforge;
  static const std::array shapes{
      workload_of("--log-n 8 --op lde --shift 7").transform.shape,
      workload_of("--log-n 4 --op multiply --ring negacyclic --modulus-bits 60 --limbs 2")
          .transform.shape,
      workload_of("--log-n 6 --field bn254 --op inverse --order rr --layout interleaved")
          .transform.shape,
      workload_of("--log-n 0 --field babybear --op lde --lde-from evaluations").transform.shape,
      workload_of("--log-n 24 --order rn").transform.shape};
  static const std::array targets{Target::named("gfx1100"), Target::named("sm_90")};
  if (size == 0) return 0;
  const auto selector = static_cast<unsigned char>(data[0]);
  const Shape& shape = shapes.at(selector % shapes.size());
  const Target& target = targets.at(selector % targets.size());
  std::vector<Pass> passes;
  try {
    const Schedule schedule = Schedule::parse({data + 1, size - 1});
    passes = lower(shape, target, schedule);
    if (Schedule::parse(schedule.to_string()) != schedule) std::abort();
  } catch (const InvalidInput&) {
    return 0;
  }
  check_layouts(passes);
  pass_kernel(shape, target, passes.back());
  return 0;
}
