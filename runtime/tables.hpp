#pragma once

#include "runtime/engine.hpp"

namespace nttforge {

/// One pass's twiddles for each coset of each limb, in one allocation, computed on the device.
class Tables {
 public:
  /// For each pass. Passes of an engine's plans that need the same twiddles share them.
  static std::vector<std::shared_ptr<const Tables>> of(Engine& engine, const Transform& transform,
                                                       const std::vector<Pass>& passes,
                                                       const Function& fill);

  Tables(std::shared_ptr<void> memory, u64 plane_bytes, u64 bytes)
      : memory_(std::move(memory)), plane_bytes_(plane_bytes), bytes_(bytes) {}

  const void* of(u64 plane) const {
    return static_cast<const std::byte*>(memory_.get()) + plane * plane_bytes_;
  }
  u64 bytes() const { return bytes_; }

 private:
  std::shared_ptr<void> memory_;
  u64 plane_bytes_;
  u64 bytes_;
};

}  // namespace nttforge
