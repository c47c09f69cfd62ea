#include "runtime/devices/gpu_device.hpp"
#include "runtime/system/files.hpp"

namespace nttforge {
namespace {

/// hipDeviceProp_tR0600, which ROCm 6 and 7 share.
struct Properties {
  std::array<char, 256> name;
  std::array<char, 32> identifiers;
  std::size_t memory_bytes;
  std::array<char, 52> limits;
  int kilohertz;
  std::array<char, 36> more_limits;
  int units;
  int has_watchdog;
  int integrated;
  std::array<char, 208> texture_limits;
  int memory_kilohertz;
  int bus_bits;
  std::array<char, 56> abilities;
  int reads_pageable_memory;
  std::array<char, 484> more_abilities;
  std::array<char, 256> arch;
  std::array<char, 56> tail;
};
static_assert(sizeof(Properties) == 1472 && offsetof(Properties, arch) == 1160);

/// hipPointerAttribute_t.
struct PointerAttributes {
  int type;  // 0 for an address that HIP does not know
  int device;
  void* in_kernels;
  void* on_host;
  int is_managed;
  unsigned flags;
};

struct Hip {
  // Not the copy that set-up fetches for its compiler: a runtime must match the kernel's driver.
  SharedLibrary library{{"libamdhip64.so.7", "libamdhip64.so.6"}, {rocm_folders().front()}};
  GpuDriver driver{Backend::hip, library};
  int (*properties)(Properties*,
                    int) = library.function<int(Properties*, int)>("hipGetDevicePropertiesR0600");
  int (*get_device)(int*) = library.function<int(int*)>("hipGetDevice");
  int (*set_device)(int) = library.function<int(int)>("hipSetDevice");
  int (*pointer_attributes)(PointerAttributes*, const void*) =
      library.function<int(PointerAttributes*, const void*)>("hipPointerGetAttributes");
};

const Hip& hip() {
  static const Hip loaded;
  return loaded;
}

/// It keeps hipMalloc for internal memory, though hipFree waits for every stream: HIP's pools are
/// reported to lose data on Radeons (ROCm/rocm-systems 10943). hipStreamDestroy waits for the
/// stream's work, so here a handle does identify a stream.
class HipDevice final : public GpuDevice {
 public:
  explicit HipDevice(const DeviceInfo& info) : GpuDevice(info, hip().driver) {}
  ~HipDevice() override { destroy_retired(); }

  Reach reach_of(const void* address) override {
    constexpr int device_memory = 2;
    PointerAttributes found{};
    const Current current(*this);
    if (hip().pointer_attributes(&found, address) != 0 || found.type == 0) return Reach::unknown;
    // HIP does not say whether another card's memory has been mapped for this one.
    if (found.type == device_memory) return Reach::device;
    return found.in_kernels == address ? Reach::both : Reach::host;
  }

  // Before ROCm 6.3, an executable graph or a launch of it may let go of its objects too soon.
  bool give_to_graph(Stream stream, std::shared_ptr<void> owned) override {
    int version = 0;
    driver().version(&version);
    return version >= 60'300'000 && GpuDevice::give_to_graph(stream, std::move(owned));
  }

 private:
  u64 context_id() const noexcept override { return ~u64(info().ordinal); }  // no CUDA context's

  // Asking would spoil a capture that has since begun on the event's stream. Skipping a wait is
  // safe, because hipFree waits.
  bool may_ask_about(Stream stream) const noexcept override {
    int status = 0;
    driver().capture_info(stream, &status, nullptr, nullptr, nullptr, nullptr);
    return status == 0;
  }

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
                       driver.pci_bus(ordinal), ordinal == current, properties.kilohertz / 1e6,
                       properties.memory_kilohertz / 1e6, unsigned(properties.bus_bits),
                       properties.reads_pageable_memory != 0});
  }
  return devices;
}

std::shared_ptr<Device> open_hip_device(const DeviceInfo& info) {
  return std::make_shared<HipDevice>(info);
}

}  // namespace nttforge
