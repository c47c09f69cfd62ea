#pragma once

#include <set>

#include "runtime/loaded_plan.hpp"
#include "runtime/workspace.hpp"

namespace nttforge {

/// All that one queue's calls in one graph use. The graph owns it, so a replay shares nothing with
/// another graph or a direct call, and needs neither the queue nor the plans. The calls follow each
/// other in the graph, and so share their counters and workspace.
class GraphScratch {
 public:
  GraphScratch(std::shared_ptr<Device> device, StreamIdentity capture)
      : device_(std::move(device)), capture_(capture) {}

  const StreamIdentity& capture() const { return capture_; }

  /// Keeps the plan's code and tables. Returns whether they are new here.
  bool keep(const LoadedPlan& plan) { return plans_.insert(plan.resident()).second; }

  void* counters();
  void* workspace(u64 bytes, Workspace& of_queue);

 private:
  std::shared_ptr<Device> device_;
  StreamIdentity capture_;
  std::set<std::shared_ptr<const LoadedPlan::Resident>> plans_;
  std::shared_ptr<void> counters_;
  std::vector<std::shared_ptr<void>> workspaces_;  ///< Earlier calls point into the smaller ones.
  u64 workspace_bytes_ = 0;
};

}  // namespace nttforge
