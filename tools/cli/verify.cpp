#include "tools/check/gates.hpp"
#include "tools/cli/commands.hpp"

namespace nttforge {
namespace {

constexpr unsigned direct_samples = 8;

bool passes(std::string_view gate, const std::function<std::string()>& check) {
  try {
    print_line("  ok    {:<11} {}", gate, check());
    return true;
  } catch (const OutOfMemory&) {
    throw;
  } catch (const Error& error) {
    print_line("  FAIL  {:<11} {}", gate, error.what());
    return false;
  }
}

bool verify(Engine& engine, const Workload& workload, const Request& request) {
  const Transform& transform = workload.transform;
  Workbench bench(engine, transform, 2, parse_name<CallStyle>(request.call, "--call"));
  const unsigned compiled_before = engine.cache().compilations();
  const auto whole = bench.plan(request.schedule);
  const Plan plan(whole);
  const LoadedPlan& loaded = whole->serving(bench.call());
  print_line("{} on {}: {} plan, {} kernels compiled\n  {}", workload.name, engine.target().arch,
             name_of(loaded.choice().source), engine.cache().compilations() - compiled_before,
             loaded.choice().schedule.to_string());
  const std::array results{
      passes("first use", [&] { return check_first_use(loaded); }),
      passes("arithmetic", [&] { return check_arithmetic(engine, loaded); }),
      !shows_root(transform.shape) || passes("root", [&] { return check_roots(engine, loaded); }),
      passes("layouts", [&] { return check_layouts(loaded.passes()); }),
      passes("deltas", [&] { return check_deltas(engine, loaded); }),
      passes("samples", [&] { return check_samples(bench, plan, direct_samples); }),
      passes("full", [&] { return check_everything(bench, plan); })};
  return !contains(results, false);
}

}  // namespace

int verify_command(const Request& request) {
  const std::vector<Workload> workloads = request.workloads("quick");
  Engine engine(request.context, Engine::DeviceUse::required);
  std::size_t passed = 0;
  std::size_t tried = 0;
  for_each_that_fits(workloads, [&](const Workload& workload) {
    passed += verify(engine, workload, request) ? 1 : 0;
    ++tried;
  });
  print_line("verified {} of {}", passed, tried);
  return passed == tried ? 0 : 1;
}

}  // namespace nttforge
