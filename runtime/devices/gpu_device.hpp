// One class drives both vendors' GPUs, through a GpuDriver.
#pragma once

#include <mutex>

#include "runtime/devices/gpu_driver.hpp"

namespace nttforge {

class GpuDevice : public Device {
 public:
  GpuDevice(DeviceInfo info, const GpuDriver& driver) : Device(std::move(info)), driver_(driver) {}

  void* allocate(u64 bytes) override;
  void release(void* memory) noexcept override;
  u64 free_bytes() override;
  std::shared_ptr<void> allocate_pinned(u64 bytes) override;
  void destroy_retired() final;  ///< A subclass's destructor must call it.
  std::shared_ptr<Function> load(const Kernel& kernel, const std::string& code) override;
  std::shared_ptr<void> create_stream() override;
  void copy(Stream stream, Direction direction, void* to, const void* from, u64 bytes) override;
  void fill(Stream stream, void* to, unsigned char value, u64 bytes) override;
  void synchronize(Stream stream) override;
  StreamIdentity identify(Stream stream) override;
  std::shared_ptr<Event> create_event() override;
  GraphLauncher record(Stream stream, const Action& enqueue) override;
  bool give_to_graph(Stream stream, std::shared_ptr<void> owned) override;
  void collect_from_graphs() noexcept override;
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

  struct CallersState {
    int device = 0;
    bool failed = false;  ///< HIP: an error of the caller's is pending. CUDA: entering failed.
  };

  /// Makes this device the thread's current one; returns what `leave` needs to undo that.
  virtual CallersState enter() const noexcept = 0;
  virtual void leave(CallersState callers) const noexcept = 0;

  /// Returns the LDS that each launch must ask for.
  virtual unsigned prepare_function(void* function, const Kernel& kernel) const = 0;
  virtual int launch(const Launch& launch) const;

  /// Unique to the driver's context that this works in, for the life of the process.
  virtual u64 context_id() const noexcept = 0;

  /// StreamIdentity::stream, outside a capture. By default the handle, or the calling thread's own
  /// number for the per-thread handle.
  virtual u64 stream_id(Stream stream) const;

  /// Whether an event that was recorded on `stream` may be queried or waited for now.
  virtual bool may_ask_about(Stream /*stream*/) const noexcept { return true; }

  const GpuDriver& driver() const { return driver_; }

  /// Throws OutOfMemory with the sizes, or Error.
  void check_allocation(int status, u64 bytes);

  /// Makes the device current and then puts the caller's back. Meanwhile the driver allows calls
  /// that would otherwise spoil a capture, on this thread or another.
  class Current {
   public:
    explicit Current(const GpuDevice& device);
    Current(const Current&) = delete;
    ~Current();

   private:
    const GpuDevice& device_;
    CallersState previous_;
    int capture_mode_;
  };

 private:
  class GpuEvent;
  class GpuFunction;
  using Destroy = GpuDriver::Entry<void*>;

  /// A driver object that keeps the device alive, and is destroyed with it current.
  std::shared_ptr<void> own(void* handle, Destroy destroy);

  /// The same for code and pinned memory, which `destroy_retired` destroys.
  std::shared_ptr<void> own_lazily(void* handle, Destroy destroy);

  const GpuDriver& driver_;
  std::mutex mutex_;
  std::vector<std::pair<void*, Destroy>> retired_;
};

}  // namespace nttforge
