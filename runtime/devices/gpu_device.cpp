#include "runtime/devices/gpu_device.hpp"

#include <atomic>

#include "runtime/devices/graph_holdings.hpp"

namespace nttforge {
namespace {

// These values are the same in hip_runtime_api.h and cuda.h.
constexpr int not_ready = 600;
constexpr unsigned mapped_memory = 2;
constexpr unsigned untimed_event = 2;
constexpr int thread_local_capture = 1;
constexpr int relaxed_capture = 2;
constexpr int capture_is_spoilt = 2;
constexpr unsigned unsynchronized_destructor = 1;
constexpr unsigned move_reference = 1;
constexpr std::uintptr_t per_thread_stream = 2;

}  // namespace

GpuDevice::Current::Current(const GpuDevice& device)
    : device_(device), previous_(device.enter()), capture_mode_(relaxed_capture) {
  device_.driver_.exchange_capture_mode(&capture_mode_);
}

GpuDevice::Current::~Current() {
  device_.driver_.exchange_capture_mode(&capture_mode_);
  device_.leave(previous_);
}

/// A call that fails here has lost the device, and then no work is pending.
class GpuDevice::GpuEvent final : public Event {
 public:
  explicit GpuEvent(GpuDevice& device) : device_(device) {
    const Current current(device);
    void* event = nullptr;
    device.driver_.check(device.driver_.create_event(&event, untimed_event), "create an event");
    event_ = device.own(event, device.driver_.destroy_event);
  }

  void record(Stream stream) noexcept override {
    const Current current(device_);
    stream_ = stream;
    device_.driver_.record_event(event_.get(), stream);
  }

  bool is_reached() noexcept override {
    const Current current(device_);
    return device_.may_ask_about(stream_) && device_.driver_.query_event(event_.get()) != not_ready;
  }

  void wait() noexcept override {
    const Current current(device_);
    if (device_.may_ask_about(stream_)) device_.driver_.wait_for_event(event_.get());
  }

  void hold_back(Stream stream) override {
    const Current current(device_);
    device_.driver_.check(device_.driver_.hold_back_stream(stream, event_.get(), 0),
                          "order two streams");
  }

 private:
  const GpuDevice& device_;
  std::shared_ptr<void> event_;
  std::atomic<Stream> stream_ = nullptr;
};

class GpuDevice::GpuFunction final : public Function {
 public:
  GpuFunction(GpuDevice& device, const Kernel& kernel, const std::string& code)
      : device_(device), threads_(kernel.threads), awaits_input_(kernel.awaits_input) {
    const Current current(device);
    const GpuDriver& driver = device.driver_;
    void* module = nullptr;
    driver.check(driver.load_module(&module, code.data()), "load a kernel");
    module_ = device.own_lazily(module, driver.unload_module);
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

std::shared_ptr<void> GpuDevice::own(void* handle, Destroy destroy) {
  return {handle, [this, alive = shared_from_this(), destroy](void* owned) {
            const Current current(*this);
            destroy(owned);
          }};
}

std::shared_ptr<void> GpuDevice::own_lazily(void* handle, Destroy destroy) {
  destroy_retired();
  return {handle, [this, alive = shared_from_this(), destroy](void* owned) {
            const std::lock_guard lock(mutex_);
            retired_.emplace_back(owned, destroy);
          }};
}

void GpuDevice::destroy_retired() {
  std::unique_lock lock(mutex_);
  const auto retired = std::exchange(retired_, {});
  lock.unlock();
  const Current current(*this);
  for (const auto& [handle, destroy] : retired) destroy(handle);
}

int GpuDevice::launch(const Launch& launch) const {
  return driver_.launch(launch.function, launch.grid.x, launch.grid.y, 1, launch.threads, 1, 1,
                        launch.lds_bytes, launch.stream, launch.arguments, nullptr);
}

void GpuDevice::check_allocation(int status, u64 bytes) {
  try {
    driver_.check(status, "allocate device memory");
  } catch (const OutOfMemory&) {
    fail<OutOfMemory>("not enough device memory: {} more is needed, and {} is free",
                      size_text(bytes), size_text(free_bytes()));
  }
}

void* GpuDevice::allocate(u64 bytes) {
  collect_from_graphs();
  const Current current(*this);
  void* memory = nullptr;
  check_allocation(driver_.allocate(&memory, bytes), bytes);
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
  return own_lazily(memory, driver_.release_pinned);
}

u64 GpuDevice::free_bytes() {
  collect_from_graphs();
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

u64 GpuDevice::stream_id(Stream stream) const {
  // Odd, so that it is no stream's address, and past the special handles.
  static std::atomic<u64> next = 3;
  static thread_local const u64 own = next.fetch_add(2);
  const auto handle = reinterpret_cast<std::uintptr_t>(stream);
  return handle == per_thread_stream ? own : handle;
}

StreamIdentity GpuDevice::identify(Stream stream) {
  const Current current(*this);
  int status = 0;
  u64 capture = 0;
  driver_.check(driver_.capture_info(stream, &status, &capture, nullptr, nullptr, nullptr),
                "query a stream");
  if (status == capture_is_spoilt) fail<Error>("an earlier error has spoilt the stream's capture");
  if (status == 0) return {stream_id(stream)};
  return {GpuDevice::stream_id(stream), capture};  // CUDA gives no stream's number during a capture
}

std::shared_ptr<Event> GpuDevice::create_event() { return std::make_shared<GpuEvent>(*this); }

GraphLauncher GpuDevice::record(Stream stream, const Action& enqueue) {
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
  return [this, source, owned = own(executable, driver_.destroy_executable)](Stream on) {
    const Current while_launching(*this);
    driver_.check(driver_.launch_graph(owned.get(), on), "launch a graph");
  };
}

bool GpuDevice::give_to_graph(Stream stream, std::shared_ptr<void> owned) {
  const Current current(*this);
  int status = 0;
  void* graph = nullptr;
  driver_.check(driver_.capture_info(stream, &status, nullptr, &graph, nullptr, nullptr),
                "query a stream");
  auto holding = std::make_unique<GraphHolding>(GraphHolding{context_id(), std::move(owned)});
  void* object = nullptr;
  driver_.check(driver_.create_user_object(&object, holding.get(), GraphHolding::let_go, 1,
                                           unsynchronized_destructor),
                "give memory to a graph");
  [[maybe_unused]] const GraphHolding* const now_the_drivers = holding.release();
  const int refusal = driver_.retain_user_object(graph, object, 1, move_reference);
  if (refusal != 0) driver_.release_user_object(object, 1);
  driver_.check(refusal, "give memory to a graph");
  return true;
}

void GpuDevice::collect_from_graphs() noexcept { GraphHolding::collect(context_id()); }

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
