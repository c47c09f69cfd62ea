#pragma once

#include "tools/tune/compile_pool.hpp"
#include "tools/tune/judge.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {

using Clock = std::chrono::steady_clock;

struct TuneResult {
  Record winner;
  unsigned trials = 0;
  unsigned wrong = 0;
};

struct Tuner {
  Engine& engine;
  CompilePool& pool;
  TuningDb& database;

  /// Makes the judge while the first candidates compile.
  std::function<std::unique_ptr<Judge>(const Transform&)> make_judge;

  /// Hears of each trial as it is stored, and whether it is the best so far.
  std::function<void(const Record&, bool)> on_trial;

  /// Sweeps until `deadline`, or past it until one candidate has passed; stores and caches the
  /// winner. With a `forced` schedule, only that one is tried.
  TuneResult tune(const Transform& transform, Clock::time_point deadline, std::string_view forced = {}) const;
};

}  // namespace nttforge
