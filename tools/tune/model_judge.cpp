#include "tools/tune/judge.hpp"

namespace nttforge {
namespace {

class ModelJudge final : public Judge {
 public:
  ModelJudge(Engine& engine, const Transform& transform) : engine_(engine), transform_(transform) {}

  Verdict judge(const Candidate& candidate, double /*best_milliseconds*/) override {
    const std::vector<Pass> passes = lower(transform_.shape, engine_.target(), candidate.schedule);
    Verdict verdict{Outcome::estimated};
    for (std::size_t i = 0; i < passes.size(); ++i) {
      const Resources resources = engine_.cache().compiler().resources(candidate.kernels[i].code);
      verdict.milliseconds += estimate(transform_, engine_.target(), passes[i], resources).milliseconds;
    }
    return verdict;
  }

  std::vector<Verdict> compare(const std::vector<Candidate>& finalists) override {
    std::vector<Verdict> verdicts(finalists.size());
    std::ranges::transform(finalists, verdicts.begin(), [&](const Candidate& finalist) { return judge(finalist, 0); });
    return verdicts;
  }

 private:
  Engine& engine_;
  const Transform& transform_;
};

}  // namespace

std::unique_ptr<Judge> model_judge(Engine& engine, const Transform& transform) {
  return std::make_unique<ModelJudge>(engine, transform);
}

}  // namespace nttforge
