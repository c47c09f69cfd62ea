#include "tools/bench/bench.hpp"

#include <regex.h>

#include "generator/search/floor.hpp"
#include "tools/bench/files.hpp"
#include "tools/check/gates.hpp"

namespace nttforge {
namespace {

constexpr unsigned steady_samples = 31;
constexpr double graph_ms = 4;
constexpr double heating_ms = 20;
constexpr unsigned checked_outputs = 4;
constexpr std::size_t max_filter_size = 1000;

Timing time_steadily(Timer& timer, const Plan& plan) {
  const Timer::Graph graph = timer.record(plan, graph_ms);
  Timing timing{.samples = {}, .calls_per_batch = graph.calls, .batches = steady_samples};
  timing.samples.add(timer.steady(graph, steady_samples));
  timing.noise = timing.samples.noise();
  for (const double call_ms : timing.samples.values()) timing.gpu_ms += call_ms * graph.calls;
  return timing;
}

class Benchmark {
 public:
  Benchmark(Engine& engine, const BenchOptions& options)
      : engine_(engine),
        options_(options),
        method_(options.method),
        thermometer_(thermometer_of(engine.device()->info())) {}

  BenchResult measure(const Workload& workload, const std::string& schedule, CallStyle style) {
    const auto start = std::chrono::steady_clock::now();
    const Transform& transform = workload.transform;
    Workbench bench(engine_, transform, options_.seed, style);
    const auto whole = bench.plan(schedule);
    const Plan plan(whole);
    const LoadedPlan& loaded = whole->serving(bench.call());
    Timer timer(bench);
    const bool cold = !options_.hot;

    BenchResult result{workload, loaded.choice().schedule.to_string(),
                       name_of(loaded.choice().source)};
    if (!options_.steady) result.temperature_timeout = !settle_temperature(timer, plan);
    result.start_celsius = thermometer_();
    result.timing = options_.steady ? time_steadily(timer, plan)
                                    : time_in_batches(method_, [&](unsigned calls) {
                                        return timer.single(plan, calls, cold);
                                      });
    result.end_celsius = thermometer_();
    check_latest_output(bench, checked_outputs);

    result.pass_ms = timer.passes(loaded, cold);
    result.floor_ms = Floor::of(transform, engine_.ceilings()).milliseconds();
    for (const Pass& pass : loaded.passes())
      result.physical_bytes +=
          double(estimate(transform, engine_.target(), pass).bytes +
                 pass.table_bytes * pass.planes(transform.shape, transform.extent));
    result.host_seconds =
        std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
    return result;
  }

 private:
  bool settle_temperature(Timer& timer, const Plan& plan) {
    std::optional<Timer::Graph> graph;
    const bool reached = reach_temperature(method_, thermometer_, [&] {
      if (!graph) graph = timer.record(plan, heating_ms);
      timer.steady(*graph, 1);
    });
    if (reached) return true;
    if (!std::exchange(warned_, true))
      report("The card is at {} C, outside {} to {}; timing it as it is",
             thermometer_().value_or(0), method_.min_gpu_temp, method_.max_gpu_temp);
    method_.max_warming_secs = method_.max_cooling_secs =
        0;  // it would do no better for later rows
    return false;
  }

  Engine& engine_;
  const BenchOptions& options_;
  Method method_;
  Thermometer thermometer_;
  bool warned_ = false;
};

void print_result(const BenchResult& result) {
  const Transform& transform = result.workload.transform;
  print_line("{}: {:#.4g} ms, {} plan", result.workload.name, result.median(), result.source);
  print_line("  spread     p95 {:#.4g} ms, {:.3f} of the median; noise {:.2f}%{}", result.p95(),
             result.p95() / result.median(), 100 * result.timing.noise,
             result.timing.noise_timeout ? ", which missed its target" : "");
  print_line("  a second   {:.3g} transforms, {:.3g} elements, {:.3g} butterflies",
             result.per_second(double(transform.count())),
             result.per_second(double(result.items())),
             result.per_second(butterflies_of(transform)));
  print_line("  bandwidth  {:.4g} GB/s logical, {:.4g} GB/s physical",
             result.per_second(logical_bytes(transform)) / 1e9,
             result.per_second(result.physical_bytes) / 1e9);
  print_line("  floor      {:#.3g} ms, {:.0f}% of the time", result.floor_ms,
             100 * result.floor_ms / result.median());
  print_line("  passes     {:#.3g} ms", fmt::join(result.pass_ms, " + "));
}

std::vector<Workload> filtered(std::vector<Workload> workloads, const std::string& filter) {
  if (filter.size() > max_filter_size) fail("--filter is over {} bytes", max_filter_size);
  regex_t pattern;
  if (regcomp(&pattern, filter.c_str(), REG_EXTENDED | REG_NOSUB) != 0)
    fail("--filter {} is not a regular expression", quote(filter));
  std::erase_if(workloads, [&](const Workload& workload) {
    return regexec(&pattern, workload.name.c_str(), 0, nullptr, 0) != 0;
  });
  regfree(&pattern);
  if (workloads.empty()) fail("--filter {} matches no name", quote(filter));
  return workloads;
}

}  // namespace

int bench_command(const Request& request, const BenchOptions& options) {
  if (!options.compare.empty()) return compare_benchmarks(options.compare[0], options.compare[1]);
  if (options.method.min_gpu_temp > options.method.max_gpu_temp)
    fail("--min-gpu-temp is above --max-gpu-temp");
  const std::vector<Workload> workloads = filtered(request.workloads(), options.filter);
  const auto style = parse_name<CallStyle>(request.call, "--call");
  BenchFiles files(options.json_out, options.csv_out);
  Engine engine(request.context, Engine::DeviceUse::required);
  if (options.once) {
    for_each_that_fits(workloads, [&](const Workload& workload) {
      Workbench bench(engine, workload.transform, options.seed, style);
      const Plan plan(bench.plan(request.schedule));
      print_line("{}: {}", workload.name, check_samples(bench, plan, checked_outputs));
    });
    return 0;
  }

  report("Timing {} calls on {} ({})", options.mode(), engine.device()->info().name,
         engine.target().arch);
  Benchmark benchmark(engine, options);
  std::vector<BenchResult> results;
  for_each_that_fits(workloads, [&](const Workload& workload) {
    BenchResult& result =
        results.emplace_back(benchmark.measure(workload, request.schedule, style));
    if (engine.settings().custom_templates) result.source = "custom-template " + result.source;
    if (!files.use_standard_output()) print_result(result);
  });
  files.write(engine, options, results);
  return 0;
}

}  // namespace nttforge
