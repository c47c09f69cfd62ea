// Launches passes of two legs, whose blocks wait for each other through counters.
#pragma once

#include <map>
#include <mutex>

#include "runtime/engine.hpp"

namespace nttforge {

/// Sets of counters, which are zero between launches. Calls that may overlap never share a set.
class ChainCounters {
 public:
  static constexpr u64 set_count = 128;

  /// Allocates nothing unless one of the `passes` is chained.
  ChainCounters(const Engine& engine, const std::vector<Pass>& passes);

  u64 bytes() const { return memory_.size(); }

  /// The set for a call that writes to `output`. Null if all are taken.
  void* claim(Stream stream, const void* output) const;

 private:
  Device& device_;
  Buffer memory_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<bool, const void*>, u64> owners_;
};

/// Sets `arguments.chain`. With no `counters`, each leg gets launches of its own.
void launch_chain(const Function& function, const Pass& pass, Stream stream,
                  PassArguments& arguments, void* counters);

}  // namespace nttforge
