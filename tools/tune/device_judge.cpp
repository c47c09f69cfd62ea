#include "tools/check/timer.hpp"
#include "tools/tune/judge.hpp"

namespace nttforge {
namespace {

constexpr double trial_graph_ms = 0.5;
constexpr double final_graph_ms = 2;
constexpr double hopeless_ratio = 1.08;
constexpr unsigned trial_samples = 5;
constexpr unsigned final_rounds = 5;
constexpr unsigned samples_per_round = 3;

class DeviceJudge final : public Judge {
 public:
  DeviceJudge(Engine& engine, const Transform& transform)
      : engine_(engine), transform_(transform), bench_(engine, transform, 1), timer_(bench_) {
    bench_.compute_reference();
    fill_ = engine.load({table_kernel(transform.shape.words, engine.target())})[0];
  }

  Verdict judge(const Candidate& candidate, double best_milliseconds) override {
    const Plan plan = load(candidate);
    if (!bench_.matches(plan)) return {.outcome = Outcome::wrong, .detail = "the output differs from the CPU's"};
    const Timer::Graph graph = timer_.record(plan, trial_graph_ms);
    Samples samples;
    samples.add(timer_.steady(graph, 1));
    if (samples.median() < hopeless_ratio * best_milliseconds) samples.add(timer_.steady(graph, trial_samples - 1));
    return verdict_of(samples);
  }

  // Turn by turn, so that a change in clocks or load falls on all alike.
  std::vector<Verdict> compare(const std::vector<Candidate>& finalists) override {
    std::vector<Timer::Graph> graphs;
    graphs.reserve(finalists.size());
    for (const Candidate& finalist : finalists) graphs.push_back(timer_.record(load(finalist), final_graph_ms));
    std::vector<Samples> samples(graphs.size());
    for (unsigned round = 0; round < final_rounds; ++round) {
      for (std::size_t i = 0; i < graphs.size(); ++i) samples[i].add(timer_.steady(graphs[i], samples_per_round));
    }
    std::vector<Verdict> verdicts(samples.size());
    std::ranges::transform(samples, verdicts.begin(), verdict_of);
    return verdicts;
  }

 private:
  static Verdict verdict_of(const Samples& samples) { return {Outcome::measured, samples.median(), samples.noise()}; }

  Plan load(const Candidate& candidate) const {
    std::vector<std::shared_ptr<Function>> functions;
    for (const auto& [kernel, code] : candidate.kernels) functions.push_back(engine_.device()->load(kernel, code));
    functions.push_back(fill_);
    return Plan(std::make_shared<LoadedPlan>(engine_, transform_, Choice{candidate.schedule}, functions));
  }

  Engine& engine_;
  const Transform& transform_;
  Workbench bench_;
  Timer timer_;
  std::shared_ptr<Function> fill_;
};

}  // namespace

std::unique_ptr<Judge> device_judge(Engine& engine, const Transform& transform) {
  return std::make_unique<DeviceJudge>(engine, transform);
}

}  // namespace nttforge
