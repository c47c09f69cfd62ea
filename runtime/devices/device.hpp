// What the rest of nttforge needs of a GPU, or of the CPU standing in for one.
#pragma once

#include <functional>
#include <memory>

#include "generator/code/kernel.hpp"

namespace nttforge {

using Stream = void*;
using Action = std::function<void()>;
using GraphLauncher = std::function<void(Stream)>;

struct DeviceInfo {
  Backend backend = Backend::host;
  int ordinal = 0;
  std::string arch;
  std::string name;
  unsigned units = 0;
  u64 memory_bytes = 0;
  std::string driver;
  std::string pci_bus{};    ///< "0000:3b:00.0"
  bool is_current = false;  ///< The thread that listed it has chosen it.
  double gigahertz = 0;     ///< Its highest clock. This and the next are 0 where unknown.
  double memory_gigahertz = 0;
  unsigned bus_bits = 0;
  bool reads_pageable_memory = false;  ///< Its kernels reach all of the host's memory.
  bool is_integrated = false;
  unsigned driver_major = 0;

  /// Tells apart the cards of one architecture. Databases store this text.
  std::string model() const { return formatted("{}, {} units", name, units); }
};

struct Grid {
  u32 x = 1;
  u32 y = 1;
};

/// A kernel that is ready to launch.
class Function {
 public:
  virtual ~Function() = default;

  /// `arguments` is one of the structures of kernel.hpp.
  virtual void launch(Stream stream, Grid grid, const void* arguments) const = 0;
};

/// Marks a place in a stream, and outlives the stream. Until it is recorded it counts as reached.
class Event {
 public:
  virtual ~Event() = default;

  virtual void record(Stream stream) noexcept = 0;
  virtual bool is_reached() noexcept = 0;
  virtual void wait() noexcept = 0;

  /// The stream's later work waits for it; the host does not.
  virtual void hold_back(Stream stream) = 0;
};

/// A handle does not identify a stream: CUDA reuses one while its old work is pending, and the
/// per-thread handle means another stream on each thread. Work with equal identities runs in turn.
struct StreamIdentity {
  u64 stream = 0;
  std::optional<u64> capture{};  ///< Set while its work goes into a graph.

  bool operator==(const StreamIdentity&) const = default;
};

/// Who can read an address.
enum class Reach { device, host, both, other_device, unknown };

class Device : public std::enable_shared_from_this<Device> {
 public:
  enum class Direction { to_device, to_host, within };

  explicit Device(DeviceInfo info) : info_(std::move(info)) {}
  virtual ~Device() = default;

  const DeviceInfo& info() const { return info_; }

  /// Throws OutOfMemory.
  virtual void* allocate(u64 bytes) = 0;
  virtual void release(void* memory) noexcept = 0;
  virtual u64 free_bytes() = 0;

  /// For tables, counters and workspaces. Unlike `release`, dropping it need not wait for the
  /// device, so its owner must know that no work uses it any more.
  virtual std::shared_ptr<void> allocate_internal(u64 bytes);

  virtual Reach reach_of(const void* address) = 0;

  /// Host memory that kernels can read at the same address, and that copies need not stage.
  virtual std::shared_ptr<void> allocate_pinned(u64 bytes) = 0;

  /// Frees the code and pinned memory that have been dropped. That waits for every stream, and so
  /// is otherwise put off until more of either is made.
  virtual void destroy_retired() {}

  virtual std::shared_ptr<Function> load(const Kernel& kernel, const std::string& code) = 0;

  /// A stream that does not wait for the default one.
  virtual std::shared_ptr<void> create_stream() = 0;
  virtual void copy(Stream stream, Direction direction, void* to, const void* from, u64 bytes) = 0;
  virtual void fill(Stream stream, void* to, unsigned char value, u64 bytes) = 0;
  virtual void synchronize(Stream stream) = 0;
  virtual StreamIdentity identify(Stream stream) = 0;
  virtual std::shared_ptr<Event> create_event() = 0;

  /// Captures what `enqueue` puts on the stream in a graph; the result launches that graph.
  virtual GraphLauncher record(Stream stream, const Action& enqueue) = 0;

  /// Makes the graph that `stream` is capturing, and its copies, keep `owned` alive. Returns false
  /// if the driver cannot.
  virtual bool give_to_graph(Stream stream, std::shared_ptr<void> owned) = 0;

  /// Frees what destroyed graphs have let go of. Drivers forbid that where they report it.
  virtual void collect_from_graphs() noexcept = 0;

  /// What to do for each sample of `time`, in this order.
  struct Sample {
    Action prepare = [] {};
    Action work;
    Action queued = [] {};  ///< Called once the work and the events around it are in the stream.
  };

  /// The milliseconds of each `work`.
  virtual std::vector<double> time(Stream stream, unsigned count, const Sample& sample) = 0;

 private:
  DeviceInfo info_;
};

std::shared_ptr<Device> open_device(const DeviceInfo& info);

// Each back end's half of finding and opening a device. Listing throws Error to say why it cannot.
inline constexpr std::string_view hip_library_prefix = "libamdhip64";
std::vector<DeviceInfo> list_hip_devices();
std::vector<DeviceInfo> list_cuda_devices();
std::vector<DeviceInfo> list_host_devices();
std::shared_ptr<Device> open_hip_device(const DeviceInfo& info);
std::shared_ptr<Device> open_cuda_device(const DeviceInfo& info);
std::shared_ptr<Device> open_host_device(const DeviceInfo& info);

}  // namespace nttforge
