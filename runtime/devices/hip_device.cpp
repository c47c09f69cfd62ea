#include <cxxabi.h>
#include <unistd.h>

#include <thread>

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

/// HIP 6.3 keeps a thread's record for good only if that thread loaded it. Any other thread's is
/// freed as it exits, and HIP's own destructors then read it and crash. So where it was not loaded
/// on the main thread, they run on a new one, which has no record yet.
void finish_exit_on_a_new_thread() {
  static const pid_t loader = getpid();
  std::atexit([] {
    if (getpid() == loader) std::thread(abi::__cxa_finalize, nullptr).join();
  });
}

/// Streams and memory belong to one copy of the runtime, so one that the process has comes first,
/// whatever its name.
SharedLibrary load_hip() {
  if (const auto copies = loaded_libraries(hip_library_prefix); !copies.empty())
    return SharedLibrary({copies[0]});
  Places places = rocm_places();
  places.pop_back();  // what came with nttforge is for its compiler: a runtime must suit the kernel
  const SharedLibrary library({"libamdhip64.so.7", "libamdhip64.so.6"}, places);
  if (gettid() != getpid()) finish_exit_on_a_new_thread();
  return library;
}

struct Hip {
  SharedLibrary library = load_hip();
  GpuDriver driver{Backend::hip, library};
  int (*properties)(Properties*,
                    int) = library.function<int(Properties*, int)>("hipGetDevicePropertiesR0600");
  int (*get_device)(int*) = library.function<int(int*)>("hipGetDevice");
  int (*set_device)(int) = library.function<int(int)>("hipSetDevice");
  int (*pointer_attributes)(PointerAttributes*, const void*) =
      library.function<int(PointerAttributes*, const void*)>("hipPointerGetAttributes");
  int (*peek_at_error)() = library.function<int()>("hipPeekAtLastError");
  int (*take_error)() = library.function<int()>("hipGetLastError");

  /// HIP 7 keeps a failure until it is taken, so ours would surface after the caller's next kernel.
  void clear_our_errors(bool caller_had_one) const {
    if (!caller_had_one) take_error();
  }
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

  CallersState enter() const noexcept override {
    CallersState callers{.failed = hip().peek_at_error() != 0};
    hip().get_device(&callers.device);
    if (callers.device != info().ordinal) hip().set_device(info().ordinal);
    return callers;
  }

  void leave(CallersState callers) const noexcept override {
    if (callers.device != info().ordinal) hip().set_device(callers.device);
    hip().clear_our_errors(callers.failed);
  }

  // LDS is declared statically, so that the compiler knows the occupancy.
  unsigned prepare_function(void* /*function*/, const Kernel& /*kernel*/) const override {
    return 0;
  }
};

}  // namespace

std::vector<DeviceInfo> list_hip_devices() {
  const GpuDriver& driver = hip().driver;
  const std::shared_ptr<void> on_return(
      nullptr, [had_one = hip().peek_at_error() != 0](void*) { hip().clear_our_errors(had_one); });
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
                       driver.pci_bus(ordinal),
                       // Device 0 is current on every new thread, so that shows no choice.
                       ordinal == current && current != 0, properties.kilohertz / 1e6,
                       properties.memory_kilohertz / 1e6, unsigned(properties.bus_bits),
                       properties.reads_pageable_memory != 0, properties.integrated != 0,
                       unsigned(version / 10'000'000)});
  }
  return devices;
}

std::shared_ptr<Device> open_hip_device(const DeviceInfo& info) {
  return std::make_shared<HipDevice>(info);
}

}  // namespace nttforge
