// nttforge's C++ interface. It needs no HIP or CUDA header. Failures throw nttforge::Error.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <nttforge/problem.hpp>
#include <optional>
#include <span>
#include <string>
#include <type_traits>

namespace nttforge {

class Device;
class Engine;
class LoadedPlan;

/// An address that remembers the size of what it pointed to, so that a call can check it.
template <class Void>
struct Pointer {
  Void* address = nullptr;
  unsigned word_bytes = 0;  ///< 0 for void*, which is not checked.

  Pointer() = default;
  Pointer(Void* untyped) : address(untyped) {}

  template <class Word>
  requires(!std::is_void_v<Word> && std::is_convertible_v<Word*, Void*>) Pointer(Word* words)
      : address(words), word_bytes(sizeof(Word)) {}
};

/// A span that tells an empty list from none. It is made from whatever makes a span.
class LimbList : public std::span<const unsigned> {
 public:
  LimbList() = default;
  LimbList(const unsigned* first, std::size_t count) : span(first, count), given_(true) {}

  template <class List>
  requires std::is_convertible_v<const List&, span> LimbList(const List& list)
      : span(list), given_(true) {}

  bool is_given() const { return given_; }

 private:
  bool given_ = false;
};

/// One execution of a plan. Members that are not given, and strides of 0, keep the plan's values.
/// A call with a batch of 0 or an empty list of limbs does nothing.
struct Call {
  Pointer<const void> in{};
  Pointer<const void> in2{};  ///< The second operand of `multiply`, laid out like the first.
  Pointer<void> out{};        ///< Either an input, or clear of the inputs.
  std::optional<std::uint64_t> batch{};
  std::uint64_t in_stride = 0;
  std::uint64_t out_stride = 0;
  LimbList limbs{};  ///< Which of the plan's moduli the data holds, in order.
};

/// Where a plan's schedule came from.
enum class Source {
  measured,   ///< Tuned for this problem on this architecture.
  estimated,  ///< Ranked by the cost model, without the device.
  nearest,    ///< Tuned for a similar problem.
  heuristic,
  forced,  ///< Given by the caller.
};

/// What a plan's buffers hold, once its convention and the defaults have had their say.
struct Dimensions {
  std::uint64_t input_points;  ///< Of one transform.
  std::uint64_t output_points;
  std::uint64_t batch;
  unsigned limbs;
  unsigned word_bytes;
  Layout layout;
};

/// Code and tables. Immutable: copy it and share it among threads freely. Its last copy waits for
/// its pending calls when it is destroyed, and graphs keep what they need of it.
class Plan {
 public:
  explicit Plan(std::shared_ptr<const LoadedPlan> loaded) : loaded_(std::move(loaded)) {}

  std::string schedule() const;
  Source source() const;
  std::string reason() const;  ///< A sentence on where the schedule came from.

  Dimensions dimensions() const;

  /// The sizes of a call's buffers, from the first element to the last.
  std::uint64_t input_bytes(const Call& call = {}) const;
  std::uint64_t output_bytes(const Call& call = {}) const;

  std::uint64_t table_bytes() const;

  /// What `call` needs. With no pointers, it counts as out of place.
  std::uint64_t workspace_bytes(const Call& call = {}) const;

 private:
  friend class Queue;
  std::shared_ptr<const LoadedPlan> loaded_;
};

/// Device memory, for programs that have no allocator of their own.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const std::shared_ptr<Device>& device, std::uint64_t bytes);

  void* data() const { return memory_.get(); }
  std::uint64_t size() const { return memory_ ? memory_.get_deleter().bytes : 0; }

 private:
  struct Release {
    std::shared_ptr<Device> device;
    std::uint64_t bytes;
    void operator()(void* memory) const;
  };

  std::unique_ptr<void, Release> memory_;
};

/// A stream and its workspace. Use it from one thread at a time. It may outlive its stream, and be
/// destroyed with work pending.
class Queue {
 public:
  Queue(std::shared_ptr<Device> device, void* stream);
  Queue(Queue&& other) noexcept;
  Queue& operator=(Queue&& other) noexcept;
  ~Queue();

  /// Enqueues a transform of device memory and returns. It never compiles, and waits only to grow
  /// the workspace. It may be captured in a graph, which then has a workspace of its own.
  void execute(const Plan& plan, const Call& call);

  /// Transforms data in host memory, after the stream's earlier work, and returns when it is done.
  /// The batch may be larger than the device's memory. Input out of range is refused.
  void execute_host(const Plan& plan, const Call& call);

  /// Allocates now what `call` needs, so that it then neither allocates nor waits.
  void reserve(const Plan& plan, const Call& call = {});

  /// From now on the queue's calls, and the graphs that capture them, use this memory as their
  /// workspace. The caller keeps it alive, and keeps those calls from overlapping.
  void use_workspace(void* memory, std::uint64_t bytes);

  /// Copies between host and device in stream order, and waits for the copy.
  void upload(void* to, const void* from, std::uint64_t bytes);
  void download(void* to, const void* from, std::uint64_t bytes);

  void synchronize();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

struct ContextOptions {
  std::string arch{};  ///< "gfx1100", "sm_90", "host"...; by default the GPU's, else "host".

  /// A GPU's number in `nttforge devices`. By default the thread's current one, else the first
  /// discrete one.
  std::optional<unsigned> device{};

  std::string database{};     ///< A folder; by default $NTTFORGE_DB, else $XDG_DATA_HOME/nttforge.
  std::string cache{};        ///< By default $NTTFORGE_CACHE, else $XDG_CACHE_HOME/nttforge.
  bool shipped_plans = true;  ///< Whether to use the plans that come with nttforge.

  /// Hears of trouble that nttforge worked around, such as a damaged database.
  std::function<void(const std::string&)> warn{};

  /// A folder of templates to use in place of the stock ones of the same names. Plans tuned with
  /// them are kept in a database folder of their own.
  std::string templates{};
};

/// One device. Safe to share among threads; plans, queues and buffers may outlive it.
class Context {
 public:
  explicit Context(const ContextOptions& options = {});
  explicit Context(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}

  /// Uses the best known schedule unless one is given, and compiles whatever is not cached.
  Plan plan(const Problem& problem, std::string_view schedule = {}) const;

  /// `stream` is a hipStream_t or cudaStream_t; null is the default stream.
  Queue queue(void* stream = nullptr) const;

  Buffer allocate(std::uint64_t bytes) const;
  std::string arch() const;
  int ordinal() const;  ///< The device's number in HIP or CUDA.

 private:
  std::shared_ptr<Engine> engine_;
};

}  // namespace nttforge
