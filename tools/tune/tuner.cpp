#include "tools/tune/tuner.hpp"

#include <charconv>
#include <nlohmann/json.hpp>

#include "runtime/digest.hpp"
#include "tools/common/staleness.hpp"
#include "tools/tune/kernel_store.hpp"
#include "tools/tune/search.hpp"
#include "tools/tune/worker.hpp"

namespace nttforge {
namespace {

constexpr double no_time = std::numeric_limits<double>::infinity();
constexpr std::size_t finalist_count = 4;
constexpr std::size_t estimated_seeds = 4;
constexpr double final_calls =
    230;  // what the finals and their rests cost, in calls of the best plan
constexpr unsigned max_failures_without_success = 12;

/// Equal for candidates that would do the very same thing on the device.
std::string signature_of(const Candidate& candidate) {
  std::string text;
  for (const CompiledKernel& compiled : candidate.kernels) text += digest(compiled.code);
  for (const PassSchedule& pass : candidate.schedule.passes) {
    for (const Axis& axis : axes())
      text += axis.changes_code ? "" : formatted(" {}", axis.of(pass));
  }
  return text;
}

/// Six digits are more than any timing deserves, and keep exported text short.
double rounded(double value) {
  const std::string digits = formatted("{:.6g}", value);
  std::from_chars(digits.data(), digits.data() + digits.size(), value);
  return value;
}

/// The tuning of one problem.
class TuningRun {
 public:
  TuningRun(const Tuner& tuner, const Workload& workload)
      : tuner_(tuner),
        engine_(tuner.engine),
        workload_(workload),
        toolchain_(engine_.toolchain()),
        staleness_(engine_),
        target_(engine_.buildable_target()),
        space_(workload.transform, target_, tuner.restriction,
               engine_.device() ? Space::Evidence::device : Space::Evidence::model),
        search_(space_, tuner.exhaustive),
        store_(engine_, tuner.pool, workload.transform.shape) {}

  TuneResult run(Clock::time_point deadline) {
    tuner_.judge.open(workload_);
    tuner_.forced.empty() ? seed_and_resume() : force();
    while (best_ms_ == no_time ? result_.trials + unfitting_ < max_failures_without_success
                               : lacks_trials() || has_time(deadline)) {
      refill();
      if (waiting_.empty()) break;
      const auto ready =
          std::ranges::find_if(waiting_, [&](const Schedule& s) { return store_.is_ready(s); });
      if (!tuner_.judge.is_ready() || ready == waiting_.end()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        continue;
      }
      attempt(*ready);
      waiting_.erase(ready);
    }
    crown_winner();
    return result_;
  }

 private:
  void force() {
    const Schedule schedule = Schedule::parse(tuner_.forced);
    for (const Pass& pass : lower(workload_.transform.shape, engine_.target(), schedule)) {
      const unsigned wave = engine_.target().wave_size(pass.schedule.wave);
      if (const auto reason = engine_.cache().compiler().objection_to(wave)) throw Error(*reason);
    }
    store_.request(waiting_.emplace_back(schedule));
  }

  std::optional<Schedule> usable(const Record& trial) const {
    try {
      const Schedule schedule = Schedule::parse(trial.schedule);
      return space_.contains(schedule) ? std::optional(schedule) : std::nullopt;
    } catch (const InvalidInput&) {
      return std::nullopt;
    }
  }

  /// A failure is always tried again, so that whatever caused it may have passed.
  bool can_resume(const Record& trial) {
    return trial.device == engine_.model() && trial.has_time() && !trial.is_noisy() &&
           !staleness_.is_stale(trial);
  }

  /// Starts from stored plans and the best estimates, and takes over this very set-up's trials.
  void seed_and_resume() {
    const std::vector<Choice> stored = engine_.stored_plans(workload_.transform.shape)
                                           .choices(workload_.transform, engine_.settings().warn);
    if (!stored.empty() && space_.contains(stored[0].schedule)) incumbent_ = stored[0].schedule;
    for (const Choice& choice : stored) search_.seed(choice.schedule);
    search_.seed(space_.heuristic());

    std::vector<Record> estimates;
    for (const Record& trial : tuner_.database.trials(workload_.transform.shape.key())) {
      const std::optional<Schedule> schedule =
          trial.problem == workload_.flags ? usable(trial) : std::nullopt;
      if (!schedule) continue;
      if (can_resume(trial)) {
        note(*schedule, trial);
        ++result_.resumed;
      } else if (trial.outcome == Outcome::estimated) {
        estimates.push_back(trial);
      }
    }
    sort_by(estimates, [](const Record& trial) { return trial.milliseconds; });
    estimates.resize(std::min(estimates.size(), estimated_seeds));
    for (const Record& trial : estimates) search_.seed(Schedule::parse(trial.schedule));
  }

  bool lacks_trials() const { return result_.trials + result_.resumed < tuner_.min_trials; }

  bool has_time(Clock::time_point deadline) const {
    const std::chrono::duration<double, std::milli> finals(
        engine_.device() ? 60 + final_calls * std::max(best_ms_, 2.0) : 50);
    return finals < deadline - Clock::now();
  }

  /// Keeps every worker busy, but proposes no further ahead: later proposals know more.
  void refill() {
    const std::size_t workers = tuner_.pool.workers();
    while (tuner_.forced.empty() && tuner_.pool.unfinished() <= workers + workers / 8 &&
           waiting_.size() < 2 * workers) {
      const auto schedule = search_.propose();
      if (!schedule) return;
      store_.request(waiting_.emplace_back(*schedule));
    }
  }

  Record record_of(const Candidate& candidate, const Verdict& verdict) const {
    nlohmann::json kernels = nlohmann::json::array();
    for (const auto& [kernel, code] : candidate.kernels) {
      const Resources resources = engine_.cache().compiler().resources(code);
      kernels.push_back(
          {resources.registers, kernel.lds_bytes, resources.scratch_bytes, source_mark(kernel)});
    }
    return {.shape = workload_.transform.shape.key(),
            .bucket = workload_.transform.batch_bucket(),
            .device = engine_.model(),
            .outcome = verdict.outcome,
            .schedule = candidate.schedule.to_string(),
            .milliseconds = rounded(verdict.milliseconds),
            .noise = rounded(verdict.noise),
            .problem = workload_.flags,
            .toolchain = toolchain_,
            .kernels = kernels.dump(),
            .detail = verdict.detail,
            .date = date_now()};
  }

  void note(const Schedule& schedule, const Record& trial) {
    double milliseconds = no_time;
    if (trial.has_time()) milliseconds = trial.milliseconds;
    search_.report(schedule, milliseconds);
    best_ms_ = std::min(best_ms_, milliseconds);
    if (!trial.has_time()) last_failure_ = trial.detail;
    if (!trial.has_time() && schedule == incumbent_) incumbent_.reset();
  }

  void save(const Candidate& candidate, const Verdict& verdict) {
    const Record trial = record_of(candidate, verdict);
    tuner_.database.add_trial(trial);
    if (!trial.has_time()) beside_.push_back(trial);
    ++result_.trials;
    if (trial.outcome == Outcome::wrong) ++result_.wrong;
    tuner_.on_trial(trial, trial.has_time() && trial.milliseconds < best_ms_);
    note(candidate.schedule, trial);
  }

  /// Waits for the code; saves the failure if there is none.
  std::optional<Candidate> compiled(const Schedule& schedule) {
    try {
      return store_.candidate(schedule);
    } catch (const Mishap&) {
      throw;
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error& error) {
      save({schedule, {}},
           {.outcome = Outcome::refused, .detail = formatted("compiling: {}", error.what())});
      return std::nullopt;
    }
  }

  void attempt(const Schedule& schedule) {
    const std::optional<Candidate> candidate = compiled(schedule);
    if (!candidate || !signatures_.insert(signature_of(*candidate)).second) return;
    try {
      save(*candidate, tuner_.judge.judge(*candidate, best_ms_));
    } catch (const OutOfMemory&) {
      // Others may need less, but none may take the current plan's place without meeting it.
      if (schedule == incumbent_ ||
          (++unfitting_ == max_failures_without_success && best_ms_ == no_time))
        throw;
      out_of_memory_ = std::current_exception();
      search_.report(schedule, no_time);
    }
  }

  /// The stored winner whose place this run's would take, if it is still legal.
  std::optional<Schedule> holder() const {
    const Transform& transform = workload_.transform;
    for (const Record& winner : tuner_.database.winners(transform.shape.key())) {
      if (winner.bucket != transform.batch_bucket() || winner.device != engine_.model()) continue;
      try {
        const Schedule schedule = Schedule::parse(winner.schedule);
        lower(transform.shape, target_, schedule);
        return schedule;
      } catch (const InvalidInput&) {
        continue;  // the loader has warned of it
      }
    }
    return std::nullopt;
  }

  /// The current plan comes first.
  std::vector<Schedule> finalists() const {
    std::vector<Schedule> schedules = search_.best(finalist_count);
    if (incumbent_) {
      std::erase(schedules, *incumbent_);
      schedules.insert(schedules.begin(), *incumbent_);
    }
    return schedules;
  }

  /// Times `schedules` by turns, and notes each one's record in `beside_`.
  std::vector<Candidate> hold_finals(const std::vector<Schedule>& schedules) {
    store_.keep_only(schedules);
    std::vector<Candidate> candidates;
    for (const Schedule& schedule : schedules) {
      if (auto candidate = compiled(schedule)) candidates.push_back(std::move(*candidate));
    }
    const std::vector<Verdict> verdicts = tuner_.judge.compare(candidates);
    for (std::size_t i = 0; i < candidates.size(); ++i) {
      const Record record = record_of(candidates[i], verdicts[i]);
      record.has_time() ? beside_.push_back(record) : save(candidates[i], verdicts[i]);
    }
    return candidates;
  }

  const Record* result_of(const Schedule& schedule) const {
    const auto found = std::ranges::find(beside_, schedule.to_string(), &Record::schedule);
    return found != beside_.end() ? &*found : nullptr;
  }

  void crown_winner() {
    const std::vector<Schedule> eligible = finalists();
    if (eligible.empty() && out_of_memory_) std::rethrow_exception(out_of_memory_);
    // Even where it cannot win, the holder takes part: its stored time may be of another day.
    std::vector<Schedule> entrants = eligible;
    if (const auto held = holder(); held && !contains(entrants, *held) && !result_of(*held))
      entrants.push_back(*held);

    const std::vector<Candidate> candidates = hold_finals(entrants);
    const Candidate* winner = nullptr;
    double to_beat = no_time;
    for (const Candidate& candidate : candidates) {
      const Record& record = *result_of(candidate.schedule);
      if (!contains(eligible, candidate.schedule) || !record.has_time() ||
          record.milliseconds >= to_beat)
        continue;
      winner = &candidate;
      result_.winner = record;
      // The current plan gives way only to one that is faster by more than its own scatter.
      to_beat = record.milliseconds *
                (winner->schedule == incumbent_ ? 1 - std::min(record.noise, 0.02) : 1);
    }
    if (winner == nullptr)
      fail<Error>("no candidate for {} worked: {}", workload_.name, last_failure_);
    result_.stored = tuner_.database.offer_winner(result_.winner, beside_);
    keep_code(*winner);
  }

  void keep_code(const Candidate& winner) {
    std::vector<CompiledKernel> kernels = winner.kernels;
    const Kernel fill = table_kernel(workload_.transform.shape.words, engine_.target());
    kernels.push_back({fill, engine_.cache().code(fill)});
    for (const auto& [kernel, code] : kernels) {
      engine_.cache().store(kernel, code);
      if (engine_.device()) engine_.cache().mark_run(digest(code), engine_.model());
    }
  }

  const Tuner& tuner_;
  Engine& engine_;
  const Workload& workload_;
  std::string toolchain_;
  Staleness staleness_;
  Target target_;
  Space space_;
  Search search_;
  KernelStore store_;
  std::optional<Schedule> incumbent_;
  std::vector<Schedule> waiting_;
  std::set<std::string> signatures_;
  double best_ms_ = no_time;
  std::string last_failure_;
  unsigned unfitting_ = 0;
  std::exception_ptr out_of_memory_;
  std::vector<Record> beside_;  ///< This run's failures and finals.
  TuneResult result_;
};

}  // namespace

TuneResult Tuner::tune(const Workload& workload, Clock::time_point deadline) const {
  try {
    return TuningRun(*this, workload).run(deadline);
  } catch (const Mishap& mishap) {
    fail<Error>("tuning stops, for trouble that is no candidate's fault: {}", mishap.what());
  }
}

}  // namespace nttforge
