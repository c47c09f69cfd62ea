#include <future>

#include "tools/check/timer.hpp"
#include "tools/tune/judge.hpp"

namespace nttforge {
namespace {

constexpr double trial_graph_ms = 0.5;
constexpr double final_graph_ms = 2;
constexpr double hopeless_ratio = 1.06;
constexpr unsigned trial_samples = 4;
constexpr unsigned final_rounds = 5;
constexpr unsigned samples_per_round = 3;

Verdict verdict_of(const Samples& samples) {
  return {Outcome::measured, samples.median(), samples.noise()};
}
Verdict wrong_result() {
  return {.outcome = Outcome::wrong, .detail = "the output differs from the CPU's"};
}

class DeviceJudge final : public Judge {
 public:
  explicit DeviceJudge(Engine& engine) : engine_(engine) {}

  void open(const Workload& workload) override {
    timer_.reset();
    bench_.reset();
    recent_.clear();
    transform_ = workload.transform;
    auto fill = std::async(std::launch::async, [&] {
      return engine_.load({table_kernel(transform_.shape.words, engine_.target())})[0];
    });
    bench_.emplace(engine_, transform_, 1);
    timer_.emplace(*bench_);
    bench_->compute_reference();
    fill_ = fill.get();
  }

  Verdict judge(const Candidate& candidate, double best_milliseconds) override {
    const Plan plan = load(candidate);
    if (!bench_->matches(plan)) return wrong_result();
    const Timer::Graph graph = timer_->record(plan, trial_graph_ms);
    // One slow sample may be a clock's ramp or a compositor's frame, so it takes two to drop it.
    const double hopeless = hopeless_ratio * best_milliseconds;
    const bool launch_is_negligible = graph.lone_call_ms > 1;
    const double first = launch_is_negligible ? graph.lone_call_ms : timer_->steady(graph, 1)[0];
    const double least = first < hopeless ? first : std::min(first, timer_->steady(graph, 1)[0]);
    Samples samples;
    samples.add({least});
    if (least < hopeless) samples.add(timer_->steady(graph, trial_samples - 1));
    return verdict_of(samples);
  }

  // Turn by turn, so that a change in clocks or load falls on all alike.
  std::vector<Verdict> compare(const std::vector<Candidate>& finalists) override {
    std::map<std::size_t, std::pair<Timer::Graph, Samples>> right;
    for (std::size_t i = 0; i < finalists.size(); ++i) {
      const Plan plan = load(finalists[i]);
      if (bench_->matches(plan))
        right.emplace(i, std::pair{timer_->record(plan, final_graph_ms), Samples{}});
    }
    for (unsigned round = 0; round < final_rounds; ++round) {
      for (auto& [i, timing] : right) timing.second.add(time_and_rest(timing.first));
    }
    std::vector<Verdict> verdicts(finalists.size(), wrong_result());
    for (const auto& [i, timing] : right) verdicts[i] = verdict_of(timing.second);
    return verdicts;
  }

 private:
  /// A trial is a short burst between checks, at the card's full clock. A tenth of a second of
  /// unbroken work brings on its power cap, so the finals rest as long as they work.
  std::vector<double> time_and_rest(const Timer::Graph& graph) {
    const auto start = std::chrono::steady_clock::now();
    std::vector<double> times = timer_->steady(graph, samples_per_round);
    std::this_thread::sleep_for(std::chrono::steady_clock::now() - start);
    return times;
  }

  /// Most candidates share all but one kernel with one of the last few.
  Plan load(const Candidate& candidate) {
    constexpr std::size_t most_kept = 64;
    if (recent_.size() > most_kept) recent_.clear();
    std::vector<std::shared_ptr<Function>> functions;
    for (const auto& [kernel, code] : candidate.kernels) {
      auto& function = recent_[code];
      if (!function) function = engine_.device()->load(kernel, code);
      functions.push_back(function);
    }
    return Plan(std::make_shared<LoadedPlan>(engine_, transform_, Choice{candidate.schedule},
                                             LoadedKernels{functions, fill_}));
  }

  Engine& engine_;
  Transform transform_;
  std::optional<Workbench> bench_;
  std::optional<Timer> timer_;
  std::shared_ptr<Function> fill_;
  std::map<std::string, std::shared_ptr<Function>> recent_;
};

}  // namespace

std::unique_ptr<Judge> device_judge(Engine& engine) {
  return std::make_unique<DeviceJudge>(engine);
}

}  // namespace nttforge
