#include "tools/tune/tune.hpp"

#include <charconv>
#include <cmath>

#include "runtime/devices/discovery.hpp"
#include "tools/tune/jobs.hpp"
#include "tools/tune/progress.hpp"

namespace nttforge {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr Seconds usual_budget{45};
constexpr Seconds usual_budget_per_row{6};
constexpr Seconds longest_time{30 * 24 * 3600};

Seconds parse_time(std::string_view text, std::string_view flag, Seconds longest) {
  const std::map<std::string_view, double> units{{"", 1},   {"ms", 1e-3}, {"s", 1},
                                                 {"m", 60}, {"min", 60},  {"h", 3600}};
  double amount = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount);
  const auto unit = units.find({end, text.end()});
  if (error != std::errc{} || unit == units.end() ||
      !(amount > 0 && amount * unit->second <= longest.count())) {
    fail("{} is {}; give a time such as 30s, 5m or 1h, up to {:.0f}h", flag, quote(text),
         longest.count() / 3600);
  }
  return Seconds(amount * unit->second);
}

/// Shard I of N, counted from 0, takes every Nth problem, which spreads the large ones.
std::vector<Workload> shard_of(const std::vector<Workload>& workloads, std::string_view shard) {
  const auto parts = split(shard, "/");
  if (parts.size() != 2) fail("--shard is {}; write I/N, such as 0/4", quote(shard));
  const u64 index = parse_count(parts[0], "--shard", 1'000'000);
  const u64 count = parse_count(parts[1], "--shard", 1'000'000);
  if (index >= count)
    fail("--shard {}/{} does not exist: shards count from 0 to N - 1", index, count);
  std::vector<Workload> own;
  for (u64 i = index; i < workloads.size(); i += count) own.push_back(workloads[i]);
  return own;
}

/// A problem's share of the budget: more data takes longer to check and time, and has more passes.
double weight_of(const Workload& workload) {
  const double log_bytes = std::log2(double(workload.transform.output_bytes()));
  return std::clamp(log_bytes - 22, 3.0, 8.0);
}

void announce(Engine& engine, const std::filesystem::path& file) {
  const std::string& arch = engine.target().arch;
  if (engine.device()) {
    report("Tuning on {} ({}) with {}, into {}", engine.device()->info().name, arch,
           engine.cache().compiler().version(), file.string());
  } else {
    report(
        "This machine has no {}: candidates are compiled and ranked by the cost model, but not "
        "run. Every time is an estimate. Saving into {}",
        arch, file.string());
  }
}

/// Returns how many candidates gave wrong results.
unsigned tune_all(Tuner& tuner, const std::vector<Workload>& workloads, Clock::time_point deadline,
                  bool verbose) {
  const bool keeps_to_it = deadline - Clock::now() < longest_time / 2 && tuner.min_trials == 0;
  Progress progress(workloads.size(), keeps_to_it ? std::optional(deadline) : std::nullopt);
  tuner.on_trial = [&](const Record& trial, bool is_best) {
    progress.on_trial(trial, is_best || verbose);
  };
  double weight_left = 0;
  for (const Workload& workload : workloads) weight_left += weight_of(workload);
  unsigned wrong = 0;
  for_each_that_fits(workloads, [&](const Workload& workload) {
    const std::string& name = workload.name;
    const double share = weight_of(workload) / weight_left;
    weight_left -= weight_of(workload);
    const Clock::time_point now = Clock::now();
    if (&workload != workloads.data() && now >= deadline && tuner.min_trials == 0)
      return report("{} is not tuned: the budget is spent", name);

    progress.start(&workload - workloads.data(), name);
    const TuneResult result = tuner.tune(
        workload, now + std::chrono::duration_cast<Clock::duration>((deadline - now) * share));
    progress.clear();
    print_line("{}: {:.4g} ms {}, best of {} trials: {}", name, result.winner.milliseconds,
               name_of(result.winner.outcome), result.trials + result.resumed,
               result.winner.schedule);
    if (result.resumed > 0)
      report("{}: {} of those trials are from earlier runs", name, result.resumed);
    if (result.winner.is_noisy()) {
      report(
          "{}: its times scatter by {:.0f}%, so any clean plan comes before it. Is the device "
          "busy? Tune again when it is idle",
          name, 100 * result.winner.noise);
    }
    if (!result.stored)
      report("{}: the stored plan stays, since it is {}", name,
             result.winner.is_noisy() ? "cleaner or faster" : "faster");
    wrong += result.wrong;
  });
  return wrong;
}

}  // namespace

int tune_command(const Request& request, const TuneOptions& options) {
  const Clock::time_point start = Clock::now();
  const std::vector<Workload> workloads = shard_of(request.workloads("default"), options.shard);
  Seconds budget = options.exhaustive
                       ? longest_time
                       : std::max(usual_budget, usual_budget_per_row * workloads.size());
  if (!options.budget.empty()) budget = parse_time(options.budget, "--budget", longest_time);
  const auto patience = std::chrono::ceil<std::chrono::milliseconds>(
      parse_time(options.timeout, "--timeout", Seconds(3600)));
  Restriction restriction;
  for (const std::string& axis : options.only) restriction.add(axis);

  Engine engine(request.context, options.require_device ? Engine::DeviceUse::required
                                                        : Engine::DeviceUse::if_present);
  if (options.require_device) require_gpu(request, engine);
  const Target target = engine.buildable_target();
  const std::filesystem::path file = engine.settings().database_to_write(target.arch);
  TuningDb database(file, TuningDb::Access::write);
  announce(engine, file);

  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  CompilePool pool({program, "compile-worker", "--arch=" + target.arch + target.features,
                    formatted("--driver-major={}", target.driver_major)},
                   target, options.jobs != 0 ? options.jobs : affordable_compilers(usable_cores()),
                   patience);
  std::vector<std::string> judge_command{
      program, "judge-worker", "--device",
      std::to_string(engine.device() ? number_of(engine.device()->info()) : 0)};
  judge_command.push_back("--arch=" + target.arch);
  if (!request.context.templates.empty())
    judge_command.push_back("--templates=" + request.context.templates);
  const auto judge =
      engine.device() ? isolated_judge(judge_command, patience) : model_judge(engine);
  Tuner tuner{engine,
              pool,
              *judge,
              database,
              restriction,
              request.schedule,
              options.exhaustive,
              options.min_trials};
  const unsigned wrong =
      tune_all(tuner, workloads, start + std::chrono::duration_cast<Clock::duration>(budget),
               options.verbose);
  if (wrong > 0)
    fail<Error>("{} candidates gave wrong results; none of them was stored as a winner", wrong);
  return 0;
}

}  // namespace nttforge
