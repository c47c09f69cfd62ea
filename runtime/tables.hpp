#pragma once

#include "runtime/engine.hpp"

namespace nttforge {

/// A plan's twiddles, in one allocation, computed on the device.
class Tables {
 public:
  Tables(const Engine& engine, const Transform& transform, const std::vector<Pass>& passes,
         const Function& fill);

  const void* of(std::size_t pass, unsigned limb) const {
    return static_cast<const std::byte*>(memory_.get()) + limb * limb_bytes_ + offsets_[pass];
  }

  u64 bytes() const { return bytes_; }

 private:
  std::vector<u64> offsets_;
  u64 limb_bytes_ = 0;
  u64 bytes_ = 0;
  std::shared_ptr<void> memory_;
};

}  // namespace nttforge
