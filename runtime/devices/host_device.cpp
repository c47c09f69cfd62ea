// The CPU runs the same kernels, a block at a time on each core. Streams are synchronous.
#include <dlfcn.h>
#include <unistd.h>

#include <chrono>
#include <cstring>

#include "generator/parallel.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/system/files.hpp"

namespace nttforge {
namespace {

constexpr std::align_val_t alignment{256};
constexpr u64 threads_per_task = 2048;

class HostFunction final : public Function {
 public:
  HostFunction(const Kernel& kernel, const std::string& code)
      : file_(FileDescriptor::in_memory(code)),
        library_(dlopen(file_.path().c_str(), RTLD_NOW | RTLD_LOCAL)),
        threads_(kernel.threads),
        lds_bytes_(kernel.lds_bytes) {
    if (library_)
      run_block_ =
          reinterpret_cast<decltype(run_block_)>(dlsym(library_.get(), kernel.name.c_str()));
    if (run_block_ == nullptr) fail<Error>("cannot load a kernel: {}", dlerror());
    gave_up_ = static_cast<u32*>(dlsym(library_.get(), "gave_up"));
  }

  void launch(Stream /*stream*/, Grid grid, const void* arguments) const override {
    parallel_for(u64{grid.x} * grid.y, ceil_div(threads_per_task, threads_),
                 [&](u64 first, u64 end) {
                   std::vector<std::byte> lds(lds_bytes_);  // of the exact size, for the sanitizers
                   for (u64 block = first; block < end; ++block) {
                     run_block_(arguments, u32(block % grid.x), u32(block / grid.x), lds.data());
                   }
                 });
    if (gave_up_ != nullptr && std::atomic_ref(*gave_up_) != 0)
      fail<Error>("cannot finish a kernel: a block waited in vain for another");
  }

 private:
  struct Close {
    void operator()(void* library) const { dlclose(library); }
  };

  FileDescriptor
      file_;  ///< Stays open: the loader would take another file at this path for this one.
  std::unique_ptr<void, Close> library_;
  void (*run_block_)(const void*, u32, u32, void*) = nullptr;
  u32* gave_up_ = nullptr;  ///< Kernels of two legs have it. It stays set, as a GPU's fault does.
  unsigned threads_;
  unsigned lds_bytes_;
};

class HostEvent final : public Event {
 public:
  void record(Stream /*stream*/) noexcept override {}
  bool is_reached() noexcept override { return true; }
  void wait() noexcept override {}
  void hold_back(Stream /*stream*/) override {}
};

class HostDevice final : public Device {
 public:
  using Device::Device;

  void* allocate(u64 bytes) override {
    // Linux would grant too much, and kill the process when it is touched.
    void* const memory =
        bytes <= free_bytes() ? operator new(bytes, alignment, std::nothrow) : nullptr;
    if (memory == nullptr) fail<OutOfMemory>("not enough memory for {}", size_text(bytes));
    return memory;
  }

  void release(void* memory) noexcept override { operator delete(memory, alignment); }
  std::shared_ptr<void> allocate_pinned(u64 bytes) override {
    return {allocate(bytes), [](void* memory) { operator delete(memory, alignment); }};
  }
  u64 free_bytes() override { return info().memory_bytes; }
  Reach reach_of(const void* /*address*/) override { return Reach::both; }

  std::shared_ptr<Function> load(const Kernel& kernel, const std::string& code) override {
    return std::make_shared<HostFunction>(kernel, code);
  }

  std::shared_ptr<void> create_stream() override { return nullptr; }

  void copy(Stream /*stream*/, Direction /*direction*/, void* to, const void* from,
            u64 bytes) override {
    std::memcpy(to, from, bytes);
  }

  void fill(Stream /*stream*/, void* to, unsigned char value, u64 bytes) override {
    std::memset(to, value, bytes);
  }
  void synchronize(Stream /*stream*/) override {}
  StreamIdentity identify(Stream /*stream*/) override { return {}; }
  std::shared_ptr<Event> create_event() override { return std::make_shared<HostEvent>(); }
  GraphLauncher record(Stream /*stream*/, const Action& enqueue) override {
    return [enqueue](Stream /*on*/) { enqueue(); };
  }
  bool give_to_graph(Stream /*stream*/, std::shared_ptr<void> /*owned*/) override { return false; }
  void collect_from_graphs() noexcept override {}

  std::vector<double> time(Stream /*stream*/, unsigned count, const Sample& sample) override {
    std::vector<double> times;
    for (unsigned i = 0; i < count; ++i) {
      sample.prepare();
      const auto start = std::chrono::steady_clock::now();
      sample.work();
      times.push_back(
          std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
              .count());
      sample.queued();
    }
    return times;
  }
};

}  // namespace

std::vector<DeviceInfo> list_host_devices() {
  const u64 memory = u64(sysconf(_SC_PHYS_PAGES)) * sysconf(_SC_PAGESIZE);
  return {{Backend::host, 0, "host", "CPU", usable_cores(), memory, "no driver"}};
}

std::shared_ptr<Device> open_host_device(const DeviceInfo& info) {
  return std::make_shared<HostDevice>(info);
}

}  // namespace nttforge
