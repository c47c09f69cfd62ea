// nttforge's C++ interface. It needs no HIP or CUDA header. Failures throw nttforge::Error.
#pragma once

#include <cstddef>
#include <functional>
#include <iterator>
#include <memory>
#include <nttforge/problem.hpp>
#include <optional>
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

  template <class Word,
            class = std::enable_if_t<!std::is_void_v<Word> && std::is_convertible_v<Word*, Void*>>>
  Pointer(Word* words) : address(words), word_bytes(sizeof(Word)) {}
};

/// A view of an array, a vector or a span, which tells an empty list from none.
template <class Entry>
class List {
 public:
  List() = default;
  List(const Entry* first, std::size_t count) : first_(first), count_(count), given_(true) {}

  template <class Owner, class = std::enable_if_t<std::is_convertible_v<
                             decltype(std::data(std::declval<const Owner&>())), const Entry*>>>
  List(const Owner& owner) : List(std::data(owner), std::size(owner)) {}

  bool is_given() const { return given_; }
  bool empty() const { return count_ == 0; }
  std::size_t size() const { return count_; }
  const Entry* data() const { return first_; }
  const Entry* begin() const { return first_; }
  const Entry* end() const { return first_ + count_; }
  const Entry& operator[](std::size_t index) const { return first_[index]; }

 private:
  const Entry* first_ = nullptr;
  std::size_t count_ = 0;
  bool given_ = false;
};

using LimbList = List<unsigned>;

/// A transform with buffers of its own, modulo one of the plan's moduli.
struct Item {
  unsigned limb = 0;
  Pointer<const void> in{};
  Pointer<void> out{};  ///< Either this item's input, or clear of every other buffer of the call.
  Pointer<const void> in2{};
};

/// One execution of a plan. Members that are not given, and strides of 0, keep the plan's values.
/// A call with a batch of 0 or an empty list does nothing.
struct Call {
  Pointer<const void> in{};
  Pointer<const void> in2{};  ///< The second operand of `multiply`, laid out like the first.
  Pointer<void> out{};        ///< Either an input, or clear of the inputs.
  std::optional<std::uint64_t> batch{};
  std::uint64_t in_stride = 0;
  std::uint64_t out_stride = 0;
  LimbList limbs{};                ///< Which of the plan's moduli the data holds, in order.
  std::optional<Integer> shift{};  ///< For a plan with ShiftFrom::call. It may be 1.

  /// In place of `in`, `in2`, `out` and `limbs`. Each holds one transform, or `batch` if that is
  /// given.
  List<Item> items{};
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
  Layout layout;  ///< Of the input.
  Layout out_layout;
  std::uint64_t cosets;  ///< 1, unless the problem names a range of them.
  In2Batch in2_batch;
};

/// Code and tables. Immutable: copy it and share it among threads freely. Its last copy waits for
/// its pending calls when it is destroyed, and graphs keep what they need of it.
class Plan {
 public:
  explicit Plan(std::shared_ptr<const LoadedPlan> loaded) : loaded_(std::move(loaded)) {}

  /// These three describe the plan's own call. It may hold other schedules for other sizes.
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

/// Device memory or pinned host memory, for programs that have no allocator of their own.
class Buffer {
 public:
  Buffer() = default;
  Buffer(const std::shared_ptr<Device>& device, std::uint64_t bytes);

  void* data() const { return memory_.get(); }
  std::uint64_t size() const { return memory_ ? memory_.get_deleter().bytes : 0; }

 private:
  friend class Context;

  struct Release {
    std::shared_ptr<Device> device;
    std::uint64_t bytes;
    std::shared_ptr<void> pinned;
    void operator()(void* memory);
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

  /// The same with the input, the output or both in host memory. It follows the stream's earlier
  /// work, and returns when it is done. The batch may be larger than the device's memory. Host
  /// input that is out of range is refused.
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

  /// One for each problem, made side by side.
  std::vector<Plan> plans(const std::vector<Problem>& problems) const;

  /// `stream` is a hipStream_t or cudaStream_t; null is the default stream.
  Queue queue(void* stream = nullptr) const;

  Buffer allocate(std::uint64_t bytes) const;

  /// Host memory that the device copies to and from directly.
  Buffer allocate_pinned(std::uint64_t bytes) const;

  std::string arch() const;
  int ordinal() const;  ///< The device's number in HIP or CUDA.

 private:
  std::shared_ptr<Engine> engine_;
};

}  // namespace nttforge
