#include "runtime/devices/gpu_device.hpp"

namespace nttforge {
namespace {

// These values are the same in hip_runtime_api.h and cuda.h.
constexpr int out_of_memory = 2;
constexpr unsigned non_blocking_stream = 1;
constexpr unsigned mapped_memory = 2;
constexpr int thread_local_capture = 1;
constexpr std::uintptr_t per_thread_stream = 2;

}  // namespace

GpuDriver::GpuDriver(Backend backend, const SharedLibrary& library) {
  const auto bind = [&]<class... Args>(Entry<Args...>& entry, const char* hip, const char* cuda) {
    entry = library.function<int(Args...)>(backend == Backend::hip ? hip : cuda);
  };
  bind(init, "hipInit", "cuInit");
  bind(version, "hipRuntimeGetVersion", "cuDriverGetVersion");
  bind(device_count, "hipGetDeviceCount", "cuDeviceGetCount");
  bind(error_text, "hipDrvGetErrorString", "cuGetErrorString");
  bind(allocate, "hipMalloc", "cuMemAlloc_v2");
  bind(release, "hipFree", "cuMemFree_v2");
  bind(allocate_pinned, "hipHostMalloc", "cuMemHostAlloc");
  bind(release_pinned, "hipHostFree", "cuMemFreeHost");
  bind(pci_bus_id, "hipDeviceGetPCIBusId", "cuDeviceGetPCIBusId");
  bind(memory_info, "hipMemGetInfo", "cuMemGetInfo_v2");
  bind(copy[0], "hipMemcpyHtoDAsync", "cuMemcpyHtoDAsync_v2");
  bind(copy[1], "hipMemcpyDtoHAsync", "cuMemcpyDtoHAsync_v2");
  bind(copy[2], "hipMemcpyDtoDAsync", "cuMemcpyDtoDAsync_v2");
  bind(fill, "hipMemsetD8Async", "cuMemsetD8Async");
  bind(load_module, "hipModuleLoadData", "cuModuleLoadData");
  bind(unload_module, "hipModuleUnload", "cuModuleUnload");
  bind(find_function, "hipModuleGetFunction", "cuModuleGetFunction");
  bind(launch, "hipModuleLaunchKernel", "cuLaunchKernel");
  bind(create_stream, "hipStreamCreateWithFlags", "cuStreamCreate");
  bind(destroy_stream, "hipStreamDestroy", "cuStreamDestroy_v2");
  bind(synchronize, "hipStreamSynchronize", "cuStreamSynchronize");
  bind(create_event, "hipEventCreateWithFlags", "cuEventCreate");
  bind(destroy_event, "hipEventDestroy", "cuEventDestroy_v2");
  bind(record_event, "hipEventRecord", "cuEventRecord");
  bind(elapsed, "hipEventElapsedTime", "cuEventElapsedTime");
  bind(begin_capture, "hipStreamBeginCapture", "cuStreamBeginCapture_v2");
  bind(end_capture, "hipStreamEndCapture", "cuStreamEndCapture");
  bind(capture_status, "hipStreamIsCapturing", "cuStreamIsCapturing");
  bind(instantiate, "hipGraphInstantiateWithFlags", "cuGraphInstantiateWithFlags");
  bind(launch_graph, "hipGraphLaunch", "cuGraphLaunch");
  bind(destroy_graph, "hipGraphDestroy", "cuGraphDestroy");
  bind(destroy_executable, "hipGraphExecDestroy", "cuGraphExecDestroy");
}

void GpuDriver::check(int status, std::string_view doing) const {
  if (status == 0) return;
  const char* text = nullptr;
  error_text(status, &text);
  const std::string message =
      formatted("cannot {}: {} (error {})", doing, text != nullptr ? text : "unknown", status);
  if (status == out_of_memory) throw OutOfMemory(message);
  throw Error(message);
}

std::string GpuDriver::pci_bus(int device) const {
  std::array<char, 32> text{};
  pci_bus_id(text.data(), text.size() - 1, device);  // a card with none has only no thermometer
  return text.data();
}

/// The caller's current device is put back after every call.
class GpuDevice::Current {
 public:
  explicit Current(const GpuDevice& device) : device_(device), previous_(device.enter()) {}
  Current(const Current&) = delete;
  ~Current() { device_.leave(previous_); }

 private:
  const GpuDevice& device_;
  int previous_;
};

class GpuDevice::GpuFunction final : public Function {
 public:
  GpuFunction(GpuDevice& device, const Kernel& kernel, const std::string& code)
      : device_(device), threads_(kernel.threads), awaits_input_(kernel.awaits_input) {
    const Current current(device);
    const GpuDriver& driver = device.driver_;
    void* module = nullptr;
    driver.check(driver.load_module(&module, code.data()), "load a kernel");
    module_ = device.own(module, driver.unload_module);
    driver.check(driver.find_function(&function_, module, kernel.name.c_str()), "find a kernel");
    lds_bytes_ = device.prepare_function(function_, kernel);
  }

  void launch(Stream stream, Grid grid, const void* arguments) const override {
    const Current current(device_);
    void* parameter = const_cast<void*>(arguments);
    device_.driver_.check(
        device_.launch({function_, grid, threads_, lds_bytes_, stream, &parameter, awaits_input_}),
        "launch a kernel");
  }

 private:
  const GpuDevice& device_;
  std::shared_ptr<void> module_;
  void* function_ = nullptr;
  unsigned threads_;
  bool awaits_input_;
  unsigned lds_bytes_ = 0;
};

std::shared_ptr<void> GpuDevice::own(void* handle, GpuDriver::Entry<void*> destroy) {
  return {handle, [this, alive = shared_from_this(), destroy](void* owned) {
            const Current current(*this);
            destroy(owned);
          }};
}

int GpuDevice::launch(const Launch& launch) const {
  return driver_.launch(launch.function, launch.grid.x, launch.grid.y, 1, launch.threads, 1, 1,
                        launch.lds_bytes, launch.stream, launch.arguments, nullptr);
}

void* GpuDevice::allocate(u64 bytes) {
  const Current current(*this);
  void* memory = nullptr;
  const int status = driver_.allocate(&memory, bytes);
  if (status == out_of_memory) {
    fail<OutOfMemory>("not enough device memory: {} more is needed, and {} is free",
                      size_text(bytes), size_text(free_bytes()));
  }
  driver_.check(status, "allocate device memory");
  return memory;
}

void GpuDevice::release(void* memory) noexcept {
  const Current current(*this);
  driver_.release(memory);
}

std::shared_ptr<void> GpuDevice::allocate_pinned(u64 bytes) {
  const Current current(*this);
  void* memory = nullptr;
  driver_.check(driver_.allocate_pinned(&memory, bytes, mapped_memory), "pin host memory");
  return own(memory, driver_.release_pinned);
}

u64 GpuDevice::free_bytes() {
  const Current current(*this);
  std::size_t free = 0;
  std::size_t total = 0;
  driver_.check(driver_.memory_info(&free, &total), "read the free memory");
  return free;
}

std::shared_ptr<Function> GpuDevice::load(const Kernel& kernel, const std::string& code) {
  return std::make_shared<GpuFunction>(*this, kernel, code);
}

std::shared_ptr<void> GpuDevice::create_stream() {
  const Current current(*this);
  Stream stream = nullptr;
  driver_.check(driver_.create_stream(&stream, non_blocking_stream), "create a stream");
  return own(stream, driver_.destroy_stream);
}

void GpuDevice::copy(Stream stream, Direction direction, void* to, const void* from, u64 bytes) {
  const Current current(*this);
  driver_.check(driver_.copy.at(std::size_t(direction))(to, from, bytes, stream), "copy memory");
}

void GpuDevice::fill(Stream stream, void* to, unsigned char value, u64 bytes) {
  const Current current(*this);
  driver_.check(driver_.fill(to, value, bytes, stream), "fill memory");
}

void GpuDevice::synchronize(Stream stream) {
  const Current current(*this);
  driver_.check(driver_.synchronize(stream), "finish the device's work");
}

bool GpuDevice::is_capturing(Stream stream) {
  const Current current(*this);
  int status = 0;
  driver_.check(driver_.capture_status(stream, &status), "query a stream");
  return status != 0;
}

bool GpuDevice::orders_work(Stream stream) {
  return reinterpret_cast<std::uintptr_t>(stream) != per_thread_stream && !is_capturing(stream);
}

Action GpuDevice::record(Stream stream, const Action& enqueue) {
  const Current current(*this);
  void* graph = nullptr;
  driver_.check(driver_.begin_capture(stream, thread_local_capture), "capture a graph");
  try {
    enqueue();
  } catch (...) {
    if (driver_.end_capture(stream, &graph) == 0) driver_.destroy_graph(graph);
    throw;
  }
  driver_.check(driver_.end_capture(stream, &graph), "capture a graph");
  const auto source = own(graph, driver_.destroy_graph);
  void* executable = nullptr;
  driver_.check(driver_.instantiate(&executable, graph, 0), "instantiate a graph");
  return [this, stream, source, owned = own(executable, driver_.destroy_executable)] {
    const Current while_launching(*this);
    driver_.check(driver_.launch_graph(owned.get(), stream), "launch a graph");
  };
}

std::vector<double> GpuDevice::time(Stream stream, unsigned count, const Sample& sample) {
  const Current current(*this);
  std::vector<std::shared_ptr<void>> events;
  for (unsigned i = 0; i < 2 * count; ++i) {
    void* event = nullptr;
    driver_.check(driver_.create_event(&event, 0), "create an event");
    events.push_back(own(event, driver_.destroy_event));
  }
  for (std::size_t i = 0; i < events.size(); ++i) {
    i % 2 == 0 ? sample.prepare() : sample.work();
    driver_.check(driver_.record_event(events[i].get(), stream), "record an event");
    if (i % 2 == 1) sample.queued();
  }
  synchronize(stream);
  std::vector<double> times;
  for (std::size_t i = 0; i < events.size(); i += 2) {
    float milliseconds = 0;
    driver_.check(driver_.elapsed(&milliseconds, events[i].get(), events[i + 1].get()),
                  "read an event");
    times.push_back(milliseconds);
  }
  return times;
}

}  // namespace nttforge
