#include "runtime/devices/device.hpp"

namespace nttforge {

std::shared_ptr<void> Device::allocate_internal(u64 bytes) {
  return {allocate(bytes), [alive = shared_from_this()](void* memory) { alive->release(memory); }};
}

std::shared_ptr<Device> open_device(const DeviceInfo& info) {
  return std::array{open_hip_device, open_cuda_device, open_host_device}.at(
      std::size_t(info.backend))(info);
}

}  // namespace nttforge
