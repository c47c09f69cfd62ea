// The cost model as a function of its constants, for scripts/refit.py. The arguments are files of
// exported trials. The first line of output numbers each measured trial's problem. Then, for each
// line of constants on the input, a line gives each trial's predicted over its measured time.
#include <iostream>

#include "generator/search/cost_model.hpp"
#include "runtime/system/files.hpp"
#include "tools/common/staleness.hpp"
#include "tools/common/suite.hpp"
#include "tuning_db/plan_text.hpp"

namespace nttforge {
namespace {

struct Trial {
  Target target;
  Transform transform;
  std::vector<Pass> passes;
  Record record;

  double predicted_share(const Costs& costs) {
    target.costs = costs;
    double milliseconds = 0;
    for (std::size_t i = 0; i < passes.size(); ++i)
      milliseconds +=
          estimate(transform, target, passes[i], recorded_resources(record, i)).milliseconds;
    return milliseconds / record.milliseconds;
  }
};

void serve(std::span<char*> files) {
  std::vector<Trial> trials;
  std::map<std::string, std::size_t> problems;
  for (const char* file : files) {
    for (const auto& [arch, is_trial, record] : parse_plan_text(read_file(file))) {
      if (record.outcome != Outcome::measured || record.is_noisy()) continue;
      const Target target = Target::named(arch);
      const Transform transform = workload_of(record.problem).transform;
      trials.push_back({target, transform,
                        lower(transform.shape, target, Schedule::parse(record.schedule)), record});
      std::cout << problems.emplace(record.device + record.problem, problems.size()).first->second
                << ' ';
    }
  }
  std::array<double, sizeof(Costs) / sizeof(double)> values{};
  while (std::cout << std::endl) {
    for (double& value : values) std::cin >> value;
    if (!std::cin) return;
    for (Trial& trial : trials)
      std::cout << formatted("{} ", trial.predicted_share(std::bit_cast<Costs>(values)));
  }
}

}  // namespace
}  // namespace nttforge

int main(int count, char** arguments) try {
  nttforge::serve({arguments + 1, arguments + count});
} catch (const std::exception& error) {
  std::cerr << "nttforge_predict: " << error.what() << '\n';
  return 2;
}
