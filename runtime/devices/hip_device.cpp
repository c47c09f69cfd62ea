#include "runtime/devices/gpu_device.hpp"
#include "runtime/system/files.hpp"

namespace nttforge {
namespace {

/// hipDeviceProp_tR0600, which ROCm 6 and 7 share.
struct Properties {
  std::array<char, 256> name;
  std::array<char, 32> identifiers;
  std::size_t memory_bytes;
  std::array<char, 92> limits;
  int units;
  std::array<char, 768> more_limits;
  std::array<char, 256> arch;
  std::array<char, 56> tail;
};
static_assert(sizeof(Properties) == 1472 && offsetof(Properties, arch) == 1160);

struct Hip {
  // Not the copy that set-up fetches for its compiler: a runtime must match the kernel's driver.
  SharedLibrary library{{"libamdhip64.so.7", "libamdhip64.so.6"}, {rocm_folders().front()}};
  GpuDriver driver{Backend::hip, library};
  int (*properties)(Properties*,
                    int) = library.function<int(Properties*, int)>("hipGetDevicePropertiesR0600");
  int (*get_device)(int*) = library.function<int(int*)>("hipGetDevice");
  int (*set_device)(int) = library.function<int(int)>("hipSetDevice");
};

const Hip& hip() {
  static const Hip loaded;
  return loaded;
}

class HipDevice final : public GpuDevice {
 public:
  explicit HipDevice(const DeviceInfo& info) : GpuDevice(info, hip().driver) {}

 private:
  int enter() const noexcept override {
    int previous = 0;
    hip().get_device(&previous);
    if (previous != info().ordinal) hip().set_device(info().ordinal);
    return previous;
  }

  void leave(int previous) const noexcept override {
    if (previous != info().ordinal) hip().set_device(previous);
  }

  // LDS is declared statically, so that the compiler knows the occupancy.
  unsigned prepare_function(void* /*function*/, const Kernel& /*kernel*/) const override {
    return 0;
  }
};

}  // namespace

std::vector<DeviceInfo> list_hip_devices() {
  const GpuDriver& driver = hip().driver;
  int count = 0;
  int version = 0;
  driver.check(driver.device_count(&count), "find an AMD GPU");
  driver.check(driver.version(&version), "read the HIP runtime's version");
  int current = 0;
  hip().get_device(&current);
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    Properties properties{};
    driver.check(hip().properties(&properties, ordinal), "query an AMD GPU");
    std::string name = properties.name.data();
    // The card then poses as another architecture, and its results must not pass for that one's.
    if (const auto posing = environment("HSA_OVERRIDE_GFX_VERSION")) {
      name += formatted(" (HSA_OVERRIDE_GFX_VERSION={})", *posing);
    }
    devices.push_back({Backend::hip, ordinal, properties.arch.data(), name,
                       unsigned(properties.units), properties.memory_bytes,
                       formatted("HIP {}.{}", version / 10'000'000, version / 100'000 % 100),
                       driver.pci_bus(ordinal), ordinal == current});
  }
  return devices;
}

std::shared_ptr<Device> open_hip_device(const DeviceInfo& info) {
  return std::make_shared<HipDevice>(info);
}

}  // namespace nttforge
