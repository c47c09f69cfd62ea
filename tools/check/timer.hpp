#pragma once

#include "tools/check/workbench.hpp"

namespace nttforge {

/// Milliseconds per call.
class Samples {
 public:
  void add(const std::vector<double>& more) { append(values_, more); }

  std::size_t size() const { return values_.size(); }
  const std::vector<double>& values() const { return values_; }
  double median() const { return percentile(50); }
  double percentile(unsigned percent) const;

  /// The interquartile range over the median, which one stray sample does not move.
  double noise() const;

 private:
  std::vector<double> values_;
};

/// Times plans through the public API, between device events. `tune` and `bench` share it.
class Timer {
 public:
  /// A graph of many calls, over buffers that take turns so that large data never stays cached.
  struct Graph {
    Action launch;
    unsigned calls;
    double lone_call_ms;
  };

  explicit Timer(Workbench& bench);

  /// A graph that runs for about `milliseconds`.
  Graph record(const Plan& plan, double milliseconds);

  std::vector<double> steady(const Graph& graph, unsigned samples);

  /// One call per sample. Each waits behind a spinning kernel until the host has queued it and its
  /// events; if `cold`, the cache is overwritten before that.
  std::vector<double> single(const Plan& plan, unsigned samples, bool cold);

  /// The median of each pass, timed in the same way after the passes before it.
  std::vector<double> passes(const LoadedPlan& plan, bool cold);

 private:
  std::vector<double> held(unsigned samples, bool cold, const Action& before, const Action& work);

  Workbench& bench_;
  Device& device_;
  std::vector<Buffer> buffers_;
  std::vector<Call> calls_;
  Buffer flush_;
  std::shared_ptr<Function> hold_;
  std::shared_ptr<void> released_;  ///< The last ticket that may go on.
  u32 ticket_ = 0;
};

}  // namespace nttforge
