// What graphs keep alive. A driver reports a graph's end on a thread of its own, from which it must
// not be called, so what the graph held waits here for the library's next call.
#pragma once

#include <memory>

#include "generator/support.hpp"

namespace nttforge {

struct GraphHolding {
  /// Only a device that works in the same driver context frees it: that proves the context alive.
  u64 context;
  std::shared_ptr<void> owned;

  /// The driver's callback. It takes over a GraphHolding that came from `new`.
  static void let_go(void* holding);

  /// Frees those of `context` that have been let go.
  static void collect(u64 context);
};

}  // namespace nttforge
