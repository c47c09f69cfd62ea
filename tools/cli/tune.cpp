#include <unistd.h>

#include <charconv>

#include "tools/cli/commands.hpp"
#include "tools/tune/tuner.hpp"

namespace nttforge {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr std::chrono::seconds compile_patience{120};
constexpr Seconds usual_budget{45};
constexpr Seconds usual_budget_per_row{10};

Seconds parse_budget(std::string_view text) {
  constexpr double longest = 30 * 24 * 3600;
  const std::map<std::string_view, double> units{{"", 1}, {"ms", 1e-3}, {"s", 1}, {"m", 60}, {"min", 60}, {"h", 3600}};
  double amount = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), amount);
  const auto unit = units.find({end, text.end()});
  if (error != std::errc{} || unit == units.end() || !(amount > 0 && amount * unit->second <= longest)) {
    fail("--budget is {}; give a time such as 30s, 5m or 1h, up to 30 days", quote(text));
  }
  return Seconds(amount * unit->second);
}

/// Reports each improvement and failure, and on a terminal a running count as well.
class Progress {
 public:
  void start(const std::string& name) {
    name_ = name;
    trials_ = 0;
    start_ = Clock::now();
  }

  void on_trial(const Record& trial, bool is_best) {
    const std::string where = formatted("{}: trial {}, {:.1f} s", name_, ++trials_, Seconds(Clock::now() - start_).count());
    clear();
    if (trial.outcome == Outcome::wrong) {
      report("{}: WRONG RESULT from \"{}\". This is a bug in nttforge or in {}; please report it.", where, trial.schedule, trial.toolchain);
    } else if (!trial.detail.empty()) {
      report("{}: \"{}\" is left out: {}", where, trial.schedule, trial.detail);
    } else if (is_best) {
      report("{}: {:.4g} ms {} for {}", where, trial.milliseconds, name_of(trial.outcome), trial.schedule);
    }
    if (on_terminal_) std::fputs(where.c_str(), stderr);
  }

  void clear() const {
    if (on_terminal_) std::fputs("\r\x1b[K", stderr);
  }

 private:
  bool on_terminal_ = isatty(STDERR_FILENO) != 0;
  std::string name_;
  unsigned trials_ = 0;
  Clock::time_point start_;
};

}  // namespace

int tune_command(const Request& request, const TuneOptions& options) {
  const Clock::time_point start = Clock::now();
  const std::vector<Workload> workloads = request.workloads("default");
  const Seconds budget = !options.budget.empty() ? parse_budget(options.budget) : std::max(usual_budget, usual_budget_per_row * workloads.size());
  const auto deadline = start + std::chrono::duration_cast<Clock::duration>(budget);

  Engine engine(request.context, options.require_device ? Engine::DeviceUse::required : Engine::DeviceUse::if_present);
  const Target& target = engine.target();
  const std::string compiler = engine.cache().compiler().version();
  if (engine.settings().database.empty()) fail<Error>("there is nowhere to save plans: pass --db, or set NTTFORGE_DB or HOME");
  const std::filesystem::path file = TuningDb::file_in(engine.settings().database, target.arch);
  TuningDb database(file, TuningDb::Access::write);
  if (engine.device()) {
    report("Tuning on {} ({}) with {} for {:.0f} s, into {}", engine.device()->info().name, target.arch, compiler, budget.count(), file.string());
  } else {
    report("This machine has no {}: candidates are compiled and ranked by the cost model, but not run. Every time is an estimate. Saving into {}", target.arch, file.string());
  }

  CompilePool pool({std::filesystem::read_symlink("/proc/self/exe"), "compile-worker", target.arch + target.features},
                   options.jobs != 0 ? options.jobs : std::max(1U, std::thread::hardware_concurrency()), compile_patience);
  Progress progress;
  const Tuner tuner{engine, pool, database,
                    [&](const Transform& transform) { return (engine.device() ? device_judge : model_judge)(engine, transform); },
                    [&](const Record& trial, bool is_best) { progress.on_trial(trial, is_best); }};
  unsigned wrong = 0;
  for (std::size_t i = 0; i < workloads.size(); ++i) {
    const auto& [name, transform] = workloads[i];
    const Clock::time_point now = Clock::now();
    if (i > 0 && now >= deadline) {
      report("The budget is spent: {} and the {} after it are not tuned.", name, workloads.size() - i - 1);
      break;
    }
    progress.start(name);
    try {
      const TuneResult result = tuner.tune(transform, now + (deadline - now) / std::ptrdiff_t(workloads.size() - i), request.schedule);
      progress.clear();
      print_line("{}: {:.4g} ms {}, best of {} trials: {}", name, result.winner.milliseconds,
                 name_of(result.winner.outcome), result.trials, result.winner.schedule);
      wrong += result.wrong;
    } catch (const OutOfMemory& error) {
      if (workloads.size() == 1) throw;
      report("{} is skipped: {}", name, error.what());
    }
  }
  if (wrong > 0) fail<Error>("{} candidates gave wrong results; none of them was stored as a winner", wrong);
  return 0;
}

}  // namespace nttforge
