#pragma once

#include <chrono>

#include "runtime/engine.hpp"
#include "tools/common/suite.hpp"

namespace nttforge {

struct CompiledKernel {
  Kernel kernel;
  std::string code;
};

struct Candidate {
  Schedule schedule;
  std::vector<CompiledKernel> kernels;  ///< One for each pass.
};

struct Verdict {
  Outcome outcome = Outcome::refused;
  double milliseconds = 0;
  double noise = 0;
  std::string detail{};
};

/// Says how good candidates are.
class Judge {
 public:
  virtual ~Judge() = default;

  /// Turns to another problem. It may go on preparing while the first candidates compile.
  virtual void open(const Workload& workload) = 0;
  virtual bool is_ready() { return true; }

  /// May spend less on a candidate that is clearly slower than `best_milliseconds`. Trouble that is
  /// not the candidate's own fault is thrown, and is never a verdict.
  virtual Verdict judge(const Candidate& candidate, double best_milliseconds) = 0;

  /// A closer look at the finalists.
  virtual std::vector<Verdict> compare(const std::vector<Candidate>& finalists);
};

/// Checks every output word of a candidate on the engine's device, then times it.
std::unique_ptr<Judge> device_judge(Engine& engine);

/// A device judge in a process that `command` starts, and starts again after a fault or a hang.
std::unique_ptr<Judge> isolated_judge(std::vector<std::string> command,
                                      std::chrono::milliseconds patience);

/// The other end of `isolated_judge`.
void serve_judgements(Judge& judge);

/// Gives the cost model the compiled kernels' real resources. It needs no device.
std::unique_ptr<Judge> model_judge(Engine& engine);

}  // namespace nttforge
