#include "tools/tune/tuner.hpp"


#include <nlohmann/json.hpp>

#include "runtime/digest.hpp"
#include "tools/tune/kernel_store.hpp"
#include "tools/tune/search.hpp"

namespace nttforge {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr std::size_t finalist_count = 4;
constexpr double final_calls = 120;  // what the finals cost, in calls of the best plan
constexpr unsigned max_failures_without_success = 12;

/// The tuning of one transform.
class TuningRun {
 public:
  TuningRun(const Tuner& tuner, const Transform& transform, std::string_view forced)
      : tuner_(tuner),
        transform_(transform),
        explores_(forced.empty()),
        incumbent_(tuner.engine.choose(transform, forced).schedule),
        space_(transform, tuner.engine.target()),
        search_(space_, {incumbent_}),
        store_(tuner.engine, tuner.pool, transform.shape) {
    lower(transform.shape, tuner.engine.target(), incumbent_);
  }

  TuneResult run(Clock::time_point deadline) {
    auto pending_judge = std::async(std::launch::async, tuner_.make_judge, std::cref(transform_));
    while (best_ms_ == infinity ? result_.trials < max_failures_without_success : has_time(deadline)) {
      refill();
      if (waiting_.empty()) break;
      const auto ready = std::ranges::find_if(waiting_, [&](const Schedule& s) { return store_.is_ready(s); });
      if (!judge_) judge_ = pending_judge.get();
      if (ready == waiting_.end()) {
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
        continue;
      }
      attempt(*ready);
      waiting_.erase(ready);
    }
    if (best_ms_ == infinity) fail<Error>("no candidate for {} worked: {}", transform_.describe(), last_failure_);
    tuner_.pool.drop_waiting();
    crown_winner();
    return result_;
  }

 private:
  bool has_time(Clock::time_point deadline) const {
    const bool measures = tuner_.engine.device() != nullptr;
    const std::chrono::duration<double, std::milli> finals(measures ? 100 + final_calls * std::max(best_ms_, 2.0) : 50);
    return Clock::now() + finals < deadline;
  }

  /// Keeps every worker busy, but proposes no further ahead: later proposals know more.
  void refill() {
    const std::size_t workers = tuner_.pool.workers();
    while (tuner_.pool.unfinished() <= workers && waiting_.size() < 3 * workers && (explores_ || result_.trials + waiting_.size() == 0)) {
      const auto schedule = search_.propose();
      if (!schedule) return;
      store_.request(*schedule);
      waiting_.push_back(*schedule);
    }
  }

  Record record_of(const Candidate& candidate, const Verdict& verdict) const {
    Engine& engine = tuner_.engine;
    const Compiler& compiler = engine.cache().compiler();
    nlohmann::json kernels = nlohmann::json::array();
    for (const auto& [kernel, code] : candidate.kernels) {
      const Resources resources = compiler.resources(code);
      kernels.push_back({{"registers", resources.registers}, {"lds_bytes", kernel.lds_bytes}, {"scratch_bytes", resources.scratch_bytes}});
    }
    const DeviceInfo* const device = engine.device() ? &engine.device()->info() : nullptr;
    return {.shape = transform_.shape.key(),
            .bucket = transform_.batch_bucket(),
            .device = device != nullptr ? device->model() : "",
            .outcome = verdict.outcome,
            .schedule = candidate.schedule.to_string(),
            .milliseconds = verdict.milliseconds,
            .noise = verdict.noise,
            .problem = transform_.describe(),
            .toolchain = formatted("nttforge {}; {}; {}", NTTFORGE_VERSION, compiler.version(), device != nullptr ? device->driver : "no device"),
            .kernels = kernels.dump(),
            .detail = verdict.detail,
            .date = {}};
  }

  /// Equal for candidates that would do the very same thing on the device.
  static std::string signature(const Candidate& candidate) {
    std::string text;
    for (std::size_t i = 0; i < candidate.kernels.size(); ++i) {
      text += formatted("{} {} ", digest(candidate.kernels[i].code), candidate.schedule.passes[i].early);
    }
    return text;
  }

  void attempt(const Schedule& schedule) {
    Candidate candidate{schedule, {}};
    Verdict verdict{Outcome::refused};
    try {
      candidate = store_.candidate(schedule);
    } catch (const Error& error) {
      verdict.detail = error.what();
    }
    if (!candidate.kernels.empty()) {
      if (!signatures_.insert(signature(candidate)).second) return search_.report(schedule, infinity);
      try {
        verdict = judge_->judge(candidate, best_ms_);
      } catch (const OutOfMemory& error) {
        verdict = {.outcome = Outcome::faulted, .detail = error.what()};
      }
    }
    const Record record = record_of(candidate, verdict);
    tuner_.database.add_trial(record);
    ++result_.trials;
    if (verdict.outcome == Outcome::wrong) ++result_.wrong;
    if (!verdict.has_time()) last_failure_ = verdict.detail;
    if (schedule == incumbent_) incumbent_passed_ = verdict.has_time();

    const double milliseconds = verdict.has_time() ? verdict.milliseconds : infinity;
    search_.report(schedule, milliseconds);
    tuner_.on_trial(record, milliseconds < best_ms_);
    best_ms_ = std::min(best_ms_, milliseconds);
  }

  void crown_winner() {
    if (contains(waiting_, incumbent_)) attempt(incumbent_);
    std::vector<Schedule> schedules = search_.best(finalist_count);
    if (incumbent_passed_ && !contains(schedules, incumbent_)) schedules.push_back(incumbent_);
    std::vector<Candidate> finalists(schedules.size());
    std::ranges::transform(schedules, finalists.begin(), [&](const Schedule& s) { return store_.candidate(s); });

    const std::vector<Verdict> verdicts = judge_->compare(finalists);
    const auto fastest = std::ranges::min_element(verdicts, {}, &Verdict::milliseconds);
    const Candidate& winner = finalists[fastest - verdicts.begin()];
    for (const auto& [kernel, code] : winner.kernels) tuner_.engine.cache().store(kernel, code);
    result_.winner = record_of(winner, *fastest);
    tuner_.database.store_winner(result_.winner);
  }

  const Tuner& tuner_;
  const Transform& transform_;
  bool explores_;
  Schedule incumbent_;
  Space space_;
  Search search_;
  KernelStore store_;
  std::unique_ptr<Judge> judge_;
  std::vector<Schedule> waiting_;
  std::set<std::string> signatures_;
  double best_ms_ = infinity;
  bool incumbent_passed_ = false;
  std::string last_failure_;
  TuneResult result_;
};

}  // namespace

TuneResult Tuner::tune(const Transform& transform, Clock::time_point deadline, std::string_view forced) const {
  return TuningRun(*this, transform, forced).run(deadline);
}

}  // namespace nttforge
