#include "runtime/devices/gpu_device.hpp"

namespace nttforge {
namespace {

// From cuda.h.
constexpr int clock_kilohertz = 13;
constexpr int multiprocessor_count = 16;
constexpr int integrated = 18;
constexpr int memory_kilohertz = 36;
constexpr int memory_bus_bits = 37;
constexpr int capability_major = 75;
constexpr int capability_minor = 76;
constexpr int pageable_memory_access = 88;
constexpr int memory_pools_supported = 115;
constexpr int max_dynamic_shared_bytes = 8;

struct PoolProperties {
  int allocation_type = 1;  // pinned
  int handle_types = 0;
  int location_type = 1;  // a device
  int ordinal;
  std::array<u64, 9> unused{};
};

struct LaunchAttribute {
  int id = 6;  // programmatic stream serialization
  alignas(8) std::array<int, 16> value{1};
};

struct LaunchConfig {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  Stream stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct Cuda {
  SharedLibrary library{std::vector<std::string>{"libcuda.so.1"}};
  GpuDriver driver{Backend::cuda, library};
  int (*get_device)(int*, int) = library.function<int(int*, int)>("cuDeviceGet");
  int (*name)(char*, int, int) = library.function<int(char*, int, int)>("cuDeviceGetName");
  int (*attribute)(int*, int, int) = library.function<int(int*, int, int)>("cuDeviceGetAttribute");
  int (*memory)(std::size_t*,
                int) = library.function<int(std::size_t*, int)>("cuDeviceTotalMem_v2");
  int (*retain)(void**, int) = library.function<int(void**, int)>("cuDevicePrimaryCtxRetain");
  int (*release)(int) = library.function<int(int)>("cuDevicePrimaryCtxRelease_v2");
  int (*primary_state)(int, unsigned*, int*) =
      library.function<int(int, unsigned*, int*)>("cuDevicePrimaryCtxGetState");
  int (*current)(void**) = library.function<int(void**)>("cuCtxGetCurrent");
  int (*current_device)(int*) = library.function<int(int*)>("cuCtxGetDevice");
  int (*push)(void*) = library.function<int(void*)>("cuCtxPushCurrent_v2");
  int (*pop)(void**) = library.function<int(void**)>("cuCtxPopCurrent_v2");
  int (*configure)(void*, int, int) = library.function<int(void*, int, int)>("cuFuncSetAttribute");
  int (*launch)(const LaunchConfig*, void*, void**, void**) =
      library.function<int(const LaunchConfig*, void*, void**, void**)>("cuLaunchKernelEx");
  int (*context_id)(void*, u64*) = library.function<int(void*, u64*)>("cuCtxGetId");
  int (*stream_id)(Stream, u64*) = library.function<int(Stream, u64*)>("cuStreamGetId");
  int (*pointer_attributes)(unsigned, const int*, void* const*, const void*) =
      library.function<int(unsigned, const int*, void* const*, const void*)>(
          "cuPointerGetAttributes");
  int (*create_pool)(void**, const PoolProperties*) =
      library.function<int(void**, const PoolProperties*)>("cuMemPoolCreate");
  int (*destroy_pool)(void*) = library.function<int(void*)>("cuMemPoolDestroy");
  int (*allocate_from_pool)(void**, std::size_t, void*, Stream) =
      library.function<int(void**, std::size_t, void*, Stream)>("cuMemAllocFromPoolAsync");
  int (*release_to_pool)(void*, Stream) = library.function<int(void*, Stream)>("cuMemFreeAsync");

  unsigned attribute_of(int device, int which) const {
    int value = 0;
    driver.check(attribute(&value, which, device), "query a CUDA device");
    return unsigned(value);
  }

  /// The thread's context, if it has one on `device`.
  void* current_context(int device) const {
    void* context = nullptr;
    int owner = 0;
    return current(&context) == 0 && current_device(&owner) == 0 && owner == device ? context
                                                                                    : nullptr;
  }

  int handle(int ordinal) const {
    int device = 0;
    driver.check(get_device(&device, ordinal), "open a CUDA device");
    return device;
  }
};

const Cuda& cuda() {
  static const Cuda loaded;
  return loaded;
}

/// Works in the caller's context, else in the primary one, which the CUDA runtime uses.
class CudaDevice final : public GpuDevice {
 public:
  explicit CudaDevice(const DeviceInfo& info)
      : GpuDevice(info, cuda().driver), handle_(cuda().handle(info.ordinal)) {
    void* const callers = cuda().current_context(handle_);
    // The caller's may be the primary one, which is kept alive. Starting that anew costs memory.
    unsigned flags = 0;
    int primary_is_active = 0;
    cuda().primary_state(handle_, &flags, &primary_is_active);
    if (callers == nullptr || primary_is_active != 0)
      driver().check(cuda().retain(&primary_, handle_), "open the CUDA device");
    context_ = callers != nullptr ? callers : primary_;
    cuda().context_id(context_, &context_id_);
  }

  ~CudaDevice() override {
    destroy_retired();
    if (const Current current(*this); pool_stream_ != nullptr) {
      driver().destroy_stream(pool_stream_);
      if (pool_ != nullptr) cuda().destroy_pool(pool_);
    }
    if (primary_ != nullptr) cuda().release(handle_);
  }

  // cuMemFree waits for every stream. A pool of our own does not, and on each synchronization of
  // its stream it gives all that is free back to the system.
  std::shared_ptr<void> allocate_internal(u64 bytes) override {
    if (cuda().attribute_of(handle_, memory_pools_supported) == 0)
      return GpuDevice::allocate_internal(bytes);
    collect_from_graphs();
    const Current current(*this);
    open_pool();
    void* memory = nullptr;
    check_allocation(cuda().allocate_from_pool(&memory, bytes, pool_, pool_stream_), bytes);
    std::shared_ptr<void> owned(memory, [this, alive = shared_from_this()](void* unused) {
      const Current while_freeing(*this);
      cuda().release_to_pool(unused, pool_stream_);
      driver().synchronize(pool_stream_);
    });
    synchronize(pool_stream_);
    return owned;
  }

  Reach reach_of(const void* address) override {
    constexpr std::array attributes{2, 3, 8};  // the type, the address in kernels, is managed
    constexpr unsigned host_memory = 1;
    unsigned type = 0;
    const void* in_kernels = nullptr;
    unsigned is_managed = 0;
    const std::array<void*, 3> values{&type, &in_kernels, &is_managed};
    const Current current(*this);
    driver().check(
        cuda().pointer_attributes(attributes.size(), attributes.data(), values.data(), address),
        "look up an address");
    if (type == 0) return Reach::unknown;
    if (type == host_memory || is_managed != 0)
      return in_kernels == address ? Reach::both : Reach::host;
    return in_kernels == address ? Reach::device : Reach::other_device;
  }

 private:
  void open_pool() {
    const std::lock_guard lock(pool_mutex_);
    if (pool_stream_ == nullptr)
      driver().check(driver().create_stream(&pool_stream_, non_blocking_stream), "create a stream");
    const PoolProperties properties{.ordinal = info().ordinal};
    if (pool_ == nullptr)
      driver().check(cuda().create_pool(&pool_, &properties), "create a memory pool");
  }

  u64 context_id() const noexcept override { return context_id_; }

  u64 stream_id(Stream stream) const override {
    u64 id = 0;
    driver().check(cuda().stream_id(stream, &id), "query a stream");
    return id;
  }

  CallersState enter() const noexcept override { return {.failed = cuda().push(context_) != 0}; }

  void leave(CallersState callers) const noexcept override {
    void* popped = nullptr;
    if (!callers.failed) cuda().pop(&popped);
  }

  unsigned prepare_function(void* function, const Kernel& kernel) const override {
    driver().check(cuda().configure(function, max_dynamic_shared_bytes, int(kernel.lds_bytes)),
                   "give a kernel its shared memory");
    return kernel.lds_bytes;
  }

  int launch(const Launch& launch) const override {
    if (!launch.awaits_input) return GpuDevice::launch(launch);
    const LaunchAttribute overlap;
    const LaunchConfig config{{launch.grid.x, launch.grid.y, 1},
                              {launch.threads, 1, 1},
                              launch.lds_bytes,
                              launch.stream,
                              &overlap,
                              1};
    return cuda().launch(&config, launch.function, launch.arguments, nullptr);
  }

  int handle_;
  void* primary_ = nullptr;
  void* context_ = nullptr;
  u64 context_id_ = 0;
  std::mutex pool_mutex_;
  Stream pool_stream_ = nullptr;
  void* pool_ = nullptr;
};

}  // namespace

std::vector<DeviceInfo> list_cuda_devices() {
  const GpuDriver& driver = cuda().driver;
  int count = 0;
  int version = 0;
  driver.check(driver.init(0), "start the CUDA driver");
  driver.check(driver.device_count(&count), "count CUDA devices");
  driver.check(driver.version(&version), "read the CUDA driver's version");
  std::vector<DeviceInfo> devices;
  for (int ordinal = 0; ordinal < count; ++ordinal) {
    const int device = cuda().handle(ordinal);
    const auto attribute = [&](int which) { return cuda().attribute_of(device, which); };
    std::array<char, 256> name{};
    std::size_t memory = 0;
    driver.check(cuda().name(name.data(), name.size() - 1, device), "query a CUDA device");
    driver.check(cuda().memory(&memory, device), "query a CUDA device");
    devices.push_back(
        {Backend::cuda, ordinal,
         formatted("sm_{}{}", attribute(capability_major), attribute(capability_minor)),
         name.data(), attribute(multiprocessor_count), memory,
         formatted("CUDA driver {}.{}", version / 1000, version % 1000 / 10),
         driver.pci_bus(device), cuda().current_context(device) != nullptr,
         attribute(clock_kilohertz) / 1e6, attribute(memory_kilohertz) / 1e6,
         attribute(memory_bus_bits), attribute(pageable_memory_access) != 0,
         attribute(integrated) != 0, unsigned(version / 1000)});
  }
  return devices;
}

std::shared_ptr<Device> open_cuda_device(const DeviceInfo& info) {
  return std::make_shared<CudaDevice>(info);
}

}  // namespace nttforge
