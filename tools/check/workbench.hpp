#pragma once

#include "generator/reference/reference.hpp"
#include "runtime/loaded_plan.hpp"

namespace nttforge {

/// Random operands on a device, and an output buffer between guard words.
class Workbench {
 public:
  Workbench(Engine& engine, const Transform& transform, u64 seed);

  Engine& engine() const { return engine_; }
  const Transform& transform() const { return transform_; }
  const Operands& operands() const { return operands_; }
  Stream stream() const { return stream_.get(); }
  Queue& queue() { return queue_; }
  Call call() const { return {.in = in_.data(), .in2 = in2_.data(), .out = output()}; }

  /// Puts the CPU's answer on the device, for `matches`.
  void compute_reference();

  /// Runs `plan` into poisoned memory; says whether every word is right, padding and guards too.
  bool matches(const Plan& plan);

  /// The same in place. Empty if the strides do not allow that check.
  std::optional<bool> matches_in_place(const Plan& plan);

  /// Whether the device's inputs are still the operands.
  bool inputs_intact();

  /// Of the latest run.
  Integer read_output(Element element);

 private:
  static constexpr u64 guard_bytes = 4096;

  void* output() const { return static_cast<std::byte*>(out_.data()) + guard_bytes; }
  bool output_is_expected();

  Engine& engine_;
  const Transform& transform_;
  std::shared_ptr<void> stream_;
  Queue queue_;
  Buffer in_;
  Buffer in2_;
  Buffer out_;
  Buffer expected_;
  Buffer verdict_;
  Operands operands_;
  std::shared_ptr<Function> compare_;
};

}  // namespace nttforge
