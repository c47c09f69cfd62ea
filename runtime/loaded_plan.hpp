#pragma once

#include "generator/lowering/route.hpp"
#include "runtime/chain.hpp"
#include "runtime/tables.hpp"

namespace nttforge {

/// A call that has been checked against its plan.
struct CheckedCall {
  const Call& call;
  Extent extent;
  const Route& route;
  u64 workspace_bytes;
};

/// What a Plan is made of.
class LoadedPlan {
 public:
  enum class Memory { device, host };

  /// `functions` are those of `plan_kernels`.
  LoadedPlan(const Engine& engine, Transform transform, Choice choice,
             std::vector<std::shared_ptr<Function>> functions);

  const Transform& transform() const { return transform_; }
  const Choice& choice() const { return choice_; }
  const std::vector<Pass>& passes() const { return passes_; }
  const Device& device() const { return *device_; }
  const Route& route(bool in_place) const { return in_place ? in_place_ : out_of_place_; }
  u64 table_bytes() const { return tables_.bytes() + counters_.bytes(); }

  /// Checks all but the pointers, which only tell whether the call is in place.
  CheckedCall measure(const Call& call) const;

  /// Throws InvalidInput if the call cannot give the right result.
  CheckedCall check(const Call& call, Memory memory = Memory::device) const;

  void launch(const CheckedCall& checked, Stream stream, void* workspace) const;

  /// Some of the launches of the call's route.
  void launch_steps(const CheckedCall& checked, std::span<const Launch> steps, Stream stream,
                    void* workspace) const;

 private:
  std::shared_ptr<Device> device_;
  Transform transform_;
  Choice choice_;
  std::vector<Pass> passes_;
  std::vector<std::shared_ptr<Function>> functions_;
  Route out_of_place_;
  Route in_place_;
  Tables tables_;
  ChainCounters counters_;
};

}  // namespace nttforge
