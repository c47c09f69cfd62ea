#pragma once

#include "generator/search/restriction.hpp"
#include "tools/tune/compile_pool.hpp"
#include "tools/tune/judge.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {

using Clock = std::chrono::steady_clock;

struct TuneResult {
  Record winner;
  bool stored = false;  ///< Not if the database holds a better-founded winner.
  unsigned trials = 0;
  unsigned resumed = 0;  ///< Trials of earlier runs, which were not repeated.
  unsigned wrong = 0;
};

struct Tuner {
  Engine& engine;
  CompilePool& pool;
  Judge& judge;
  TuningDb& database;
  Restriction restriction{};
  std::string forced{};  ///< A schedule to try in place of all others.
  bool exhaustive = false;
  unsigned min_trials = 0;  ///< It goes on past the deadline until it has so many.

  /// Hears of each trial once it is saved, and whether it is the best so far.
  std::function<void(const Record&, bool)> on_trial = [](const Record&, bool) {};

  /// Sweeps until `deadline`, or past it until one candidate has passed; stores and caches the
  /// winner.
  TuneResult tune(const Workload& workload, Clock::time_point deadline) const;
};

}  // namespace nttforge
