#include "tools/check/gates.hpp"
#include "tools/check/timer.hpp"
#include "tools/cli/bench_files.hpp"
#include "tools/cli/commands.hpp"

namespace nttforge {
namespace {

constexpr unsigned sample_count = 31;
constexpr double graph_ms = 4;
constexpr unsigned checked_outputs = 4;

BenchResult measure(Engine& engine, const Workload& workload, const std::string& schedule,
                    const BenchOptions& options) {
  const auto start = std::chrono::steady_clock::now();
  Workbench bench(engine, workload.transform, 3);
  const Plan plan(engine.plan(workload.transform, engine.choose(workload.transform, schedule)));
  check_samples(bench, plan, checked_outputs);

  Timer timer(bench);
  BenchResult result{workload, plan.schedule(), name_of(plan.source()), {}, sample_count, 0};
  if (options.steady) {
    const Timer::Graph graph = timer.record(plan, graph_ms);
    result.samples.add(timer.steady(graph, sample_count));
    result.calls *= graph.calls;
  } else {
    result.samples.add(timer.single(plan, sample_count, !options.hot));
  }
  result.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  return result;
}

}  // namespace

int bench_command(const Request& request, const BenchOptions& options) {
  const std::vector<Workload> workloads = request.workloads();
  BenchFiles files(options.json_out, options.csv_out);
  Engine engine(request.context, Engine::DeviceUse::required);
  const std::string mode = options.steady ? "steady" : options.hot ? "hot" : "cold";
  report("Timing {} calls on {} ({})", mode, engine.device()->info().name, engine.target().arch);

  std::size_t width = 4;
  for (const Workload& workload : workloads) width = std::max(width, workload.name.size());
  std::vector<BenchResult> results;
  for_each_that_fits(workloads, [&](const Workload& workload) {
    const BenchResult& result =
        results.emplace_back(measure(engine, workload, request.schedule, options));
    if (files.use_standard_output()) return;
    if (results.size() == 1)
      print_line("{:<{}} {:>10} {:>10} {:>8}  {}", "name", width, "median ms", "p95 ms", "GB/s",
                 "plan");
    print_line("{:<{}} {:>#10.4g} {:>#10.4g} {:>8.1f}  {}", workload.name, width,
               result.samples.median(), result.samples.percentile(95),
               result.bytes_per_second() / 1e9, result.source);
  });
  files.write(engine.device()->info(), mode, results);
  return 0;
}

}  // namespace nttforge
