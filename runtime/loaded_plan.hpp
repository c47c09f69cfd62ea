#pragma once

#include "generator/code/shift_entries.hpp"
#include "generator/lowering/route.hpp"
#include "runtime/call_check.hpp"
#include "runtime/pending_work.hpp"
#include "runtime/tables.hpp"

namespace nttforge {

/// A call that has been checked against its plan. It goes through the workspace in slices.
struct CheckedCall {
  const Call& call;
  Extent extent;  ///< With items, that of each.
  const Route& route;
  Integer shift;
  u64 slice_batch;
  u64 slice_items;
  u64 item_workspace_bytes;

  u64 workspace_bytes() const { return slice_items * item_workspace_bytes; }
};

/// The memory that one call needs to itself.
struct Scratch {
  void* workspace = nullptr;
  void* counters = nullptr;
};

/// What a Plan is made of: one schedule's code and tables, and any others for calls of other sizes.
class LoadedPlan {
 public:
  /// All that its launches refer to. A graph keeps this when the plan is gone.
  struct Resident {
    std::vector<std::shared_ptr<Function>> functions;  ///< For each pass.
    std::vector<std::shared_ptr<const Tables>> tables;
    std::shared_ptr<Function> fill;  ///< So that the next plan need not load it again.
  };

  LoadedPlan(Engine& engine, Transform transform, Choice choice, LoadedKernels kernels);
  ~LoadedPlan() { device_->collect_from_graphs(); }

  /// `sizes` then picks one of `others` for each call. A null one leaves its calls to this plan.
  void add_others(CallSizes sizes, std::vector<std::shared_ptr<const LoadedPlan>> others);
  const LoadedPlan& serving(const Call& call) const;

  const Transform& transform() const { return transform_; }
  const Choice& choice() const { return choice_; }
  const std::vector<Pass>& passes() const { return passes_; }
  Device& device() const { return *device_; }
  const std::shared_ptr<const Resident>& resident() const { return resident_; }
  const ShiftEntries& shift_entries() const { return *shift_entries_; }
  PendingWork& pending_work() const { return pending_work_; }
  bool needs_counters() const { return std::ranges::any_of(passes_, &Pass::waits); }

  /// With those of the others.
  u64 table_bytes() const;

  /// For a graph that cannot keep `owned` itself.
  void keep(std::shared_ptr<void> owned) const;

  /// Checks all but the pointers, which only tell whether the call is in place. Both are empty if
  /// the call covers no data.
  std::optional<CheckedCall> measure(const Call& call) const;

  /// Throws InvalidInput if the call cannot give the right result.
  std::optional<CheckedCall> check(const Call& call, Memory memory) const;

  /// Outside a graph, with the plan's own counters. The plan then waits for the call before it
  /// ends. `end` receives an event that follows the call, even if that fails part of the way.
  void launch_directly(const CheckedCall& checked, Stream stream, const StreamIdentity& identity,
                       void* workspace, std::shared_ptr<Event>* end = nullptr) const;

 private:
  std::shared_ptr<Device> device_;
  Transform transform_;
  Choice choice_;
  std::vector<Pass> passes_;
  Route out_of_place_;
  Route in_place_;
  std::optional<ShiftEntries> shift_entries_;
  std::shared_ptr<const Resident> resident_;
  CallSizes sizes_;
  std::vector<std::shared_ptr<const LoadedPlan>> others_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<void>> kept_;
  mutable PendingWork pending_work_;  ///< Last, so that it waits before anything is freed.
};

}  // namespace nttforge
