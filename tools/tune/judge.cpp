#include "tools/tune/judge.hpp"

namespace nttforge {
namespace {

class ModelJudge final : public Judge {
 public:
  explicit ModelJudge(Engine& engine) : engine_(engine) {}

  void open(const Workload& workload) override { transform_ = workload.transform; }

  Verdict judge(const Candidate& candidate, double /*best_milliseconds*/) override {
    const std::vector<Pass> passes = lower(transform_.shape, engine_.target(), candidate.schedule);
    Verdict verdict{Outcome::estimated};
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const Resources resources = engine_.cache().compiler().resources(candidate.kernels[i].code);
      verdict.milliseconds +=
          estimate(transform_, engine_.target(), passes[i], resources).milliseconds;
    }
    return verdict;
  }

 private:
  Engine& engine_;
  Transform transform_;
};

}  // namespace

std::vector<Verdict> Judge::compare(const std::vector<Candidate>& finalists) {
  std::vector<Verdict> verdicts(finalists.size());
  std::ranges::transform(finalists, verdicts.begin(), [&](const Candidate& finalist) {
    return judge(finalist, std::numeric_limits<double>::infinity());
  });
  return verdicts;
}

std::unique_ptr<Judge> model_judge(Engine& engine) { return std::make_unique<ModelJudge>(engine); }

}  // namespace nttforge
