#pragma once

#include "generator/lowering/route.hpp"
#include "runtime/call_check.hpp"
#include "runtime/pending_work.hpp"
#include "runtime/tables.hpp"

namespace nttforge {

/// A call that has been checked against its plan.
struct CheckedCall {
  const Call& call;
  Extent extent;
  const Route& route;
  u64 workspace_bytes;
};

/// The memory that one call needs to itself.
struct Scratch {
  void* workspace = nullptr;
  void* counters = nullptr;
};

/// What a Plan is made of.
class LoadedPlan {
 public:
  /// All that its launches refer to. A graph keeps this when the plan is gone.
  struct Resident {
    std::vector<std::shared_ptr<Function>> functions;
    Tables tables;
  };

  /// `functions` are those of `plan_kernels`.
  LoadedPlan(const Engine& engine, Transform transform, Choice choice,
             std::vector<std::shared_ptr<Function>> functions);
  ~LoadedPlan() { device_->collect_from_graphs(); }

  const Transform& transform() const { return transform_; }
  const Choice& choice() const { return choice_; }
  const std::vector<Pass>& passes() const { return passes_; }
  Device& device() const { return *device_; }
  const Route& route(bool in_place) const { return in_place ? in_place_ : out_of_place_; }
  const std::shared_ptr<const Resident>& resident() const { return resident_; }
  PendingWork& pending_work() const { return pending_work_; }
  bool needs_counters() const { return std::ranges::any_of(passes_, &Pass::waits); }

  /// For a graph that cannot keep `owned` itself.
  void keep(std::shared_ptr<void> owned) const;

  /// Checks all but the pointers, which only tell whether the call is in place. Both are empty if
  /// the call covers no data.
  std::optional<CheckedCall> measure(const Call& call) const;

  /// Throws InvalidInput if the call cannot give the right result.
  std::optional<CheckedCall> check(const Call& call, Memory memory) const;

  /// The caller keeps the plan and the scratch memory alive until the work is done.
  void launch(const CheckedCall& checked, Stream stream, Scratch scratch) const;

  /// The same for some of the launches of the call's route.
  void launch_steps(const CheckedCall& checked, std::span<const Launch> steps, Stream stream,
                    Scratch scratch) const;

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
  std::shared_ptr<const Resident> resident_;
  mutable std::mutex mutex_;
  mutable std::vector<std::shared_ptr<void>> kept_;
  mutable PendingWork pending_work_;  ///< Last, so that it waits before anything is freed.
};

}  // namespace nttforge
