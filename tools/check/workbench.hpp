#pragma once

#include <list>

#include "generator/reference/reference.hpp"
#include "runtime/loaded_plan.hpp"

namespace nttforge {

/// How a transform is planned and called.
enum class CallStyle {
  packed,  ///< Through a plan that was made for this very call.
  open,    ///< Through one that was made with no batch.
  items,   ///< The same, with each transform as an item. A matrix, or a range of cosets, is one for
           ///< each limb.
};
constexpr auto spellings(CallStyle) { return std::array{"packed", "open", "items"}; }

/// Random operands on a device, and an output buffer between guard words.
class Workbench {
 public:
  Workbench(Engine& engine, const Transform& transform, u64 seed,
            CallStyle style = CallStyle::packed);

  Engine& engine() const { return engine_; }
  const Transform& transform() const { return transform_; }
  const Operands& operands() const { return operands_; }
  Stream stream() const { return stream_.get(); }
  Queue& queue() { return queue_; }
  const void* input() const { return in_.data(); }
  const void* second_input() const { return in2_.data(); }
  const Call& call() const { return call_; }

  /// With the best known schedule unless one is given.
  std::shared_ptr<const LoadedPlan> plan(std::string_view schedule = {}) const;

  /// The same call on other buffers. It lives as long as this does.
  Call call_on(const void* in, const void* in2, void* out);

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
  CallStyle style_;
  std::list<std::vector<Item>> item_lists_;
  std::vector<unsigned> limbs_;  ///< Listed, so that a plan with more of them can serve too.
  Call call_;
  std::shared_ptr<Function> compare_;
};

}  // namespace nttforge
