// HIP's module interface mirrors the CUDA driver's, so one class drives both.
#pragma once

#include "runtime/devices/device.hpp"
#include "runtime/system/shared_library.hpp"

namespace nttforge {

/// The entry points that the two have in common. Each returns 0 or an error code.
class GpuDriver {
 public:
  GpuDriver(Backend backend, const SharedLibrary& library);

  void check(int status, std::string_view doing) const;
  std::string pci_bus(int device) const;

  template <class... Args>
  using Entry = int (*)(Args...);

  Entry<unsigned> init;
  Entry<int*> version, device_count;
  Entry<int, const char**> error_text;
  Entry<void**, std::size_t> allocate;
  Entry<void*> release, unload_module, destroy_stream, synchronize, destroy_event, destroy_graph,
      destroy_executable;
  Entry<void**, std::size_t, unsigned> allocate_pinned;
  Entry<void*> release_pinned;
  Entry<char*, int, int> pci_bus_id;
  Entry<std::size_t*, std::size_t*> memory_info;
  std::array<Entry<void*, const void*, std::size_t, Stream>, 3> copy;  ///< By Device::Direction.
  Entry<void*, unsigned char, std::size_t, Stream> fill;
  Entry<void**, const void*> load_module;
  Entry<void**, void*, const char*> find_function;
  Entry<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**,
        void**>
      launch;
  Entry<void**, unsigned> create_stream, create_event;
  Entry<void*, Stream> record_event, launch_graph;
  Entry<float*, void*, void*> elapsed;
  Entry<Stream, int> begin_capture;
  Entry<Stream, void**> end_capture;
  Entry<Stream, int*> capture_status;
  Entry<void**, void*, unsigned long long> instantiate;
};

class GpuDevice : public Device {
 public:
  GpuDevice(DeviceInfo info, const GpuDriver& driver) : Device(std::move(info)), driver_(driver) {}

  void* allocate(u64 bytes) override;
  void release(void* memory) noexcept override;
  u64 free_bytes() override;
  std::shared_ptr<void> allocate_pinned(u64 bytes) override;
  std::shared_ptr<Function> load(const Kernel& kernel, const std::string& code) override;
  std::shared_ptr<void> create_stream() override;
  void copy(Stream stream, Direction direction, void* to, const void* from, u64 bytes) override;
  void fill(Stream stream, void* to, unsigned char value, u64 bytes) override;
  void synchronize(Stream stream) override;
  bool is_capturing(Stream stream) override;
  bool orders_work(Stream stream) override;
  Action record(Stream stream, const Action& enqueue) override;
  std::vector<double> time(Stream stream, unsigned count, const Sample& sample) override;

 protected:
  struct Launch {
    void* function;
    Grid grid;
    unsigned threads;
    unsigned lds_bytes;
    Stream stream;
    void** arguments;
    bool awaits_input;
  };

  /// Makes this device the thread's current one; returns what `leave` needs to undo that.
  virtual int enter() const noexcept = 0;
  virtual void leave(int previous) const noexcept = 0;

  /// Returns the LDS that each launch must ask for.
  virtual unsigned prepare_function(void* function, const Kernel& kernel) const = 0;
  virtual int launch(const Launch& launch) const;

  const GpuDriver& driver() const { return driver_; }

 private:
  class Current;
  class GpuFunction;

  /// A driver object that keeps the device alive, and is destroyed with it current.
  std::shared_ptr<void> own(void* handle, GpuDriver::Entry<void*> destroy);

  const GpuDriver& driver_;
};

}  // namespace nttforge
