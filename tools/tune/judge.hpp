#pragma once

#include "runtime/engine.hpp"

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
  Outcome outcome;
  double milliseconds = 0;
  double noise = 0;
  std::string detail{};

  bool has_time() const { return outcome == Outcome::measured || outcome == Outcome::estimated; }
};

/// Says how good the candidates for one transform are.
class Judge {
 public:
  virtual ~Judge() = default;

  /// May spend less on a candidate that is clearly slower than `best_milliseconds`.
  virtual Verdict judge(const Candidate& candidate, double best_milliseconds) = 0;

  /// A closer look at finalists that have passed `judge`.
  virtual std::vector<Verdict> compare(const std::vector<Candidate>& finalists) = 0;
};

/// Checks every output word of a candidate on the engine's device, then times it.
std::unique_ptr<Judge> device_judge(Engine& engine, const Transform& transform);

/// Gives the cost model the compiled kernels' real resources. It needs no device.
std::unique_ptr<Judge> model_judge(Engine& engine, const Transform& transform);

}  // namespace nttforge
