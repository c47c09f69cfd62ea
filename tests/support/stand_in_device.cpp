#include "tests/support/stand_in_device.hpp"

#include <gtest/gtest.h>

#include <atomic>
#include <cstring>
#include <deque>
#include <mutex>
#include <set>

namespace nttforge {
namespace {

struct Step {
  Action run = [] {};
  std::function<bool()> is_ready = [] { return true; };
  const void* counters = nullptr;
  bool is_long_kernel = false;  ///< It ends when the host says so, or has nothing else to wait for.
};

struct CapturedGraph {
  u64 id;
  std::vector<Step> steps{};
  std::vector<std::shared_ptr<void>> owned{};
};

struct Lane {
  u64 id;
  std::deque<Step> steps{};
  std::shared_ptr<CapturedGraph> capture{};
};

class StandIn final : public Device {
 public:
  explicit StandIn(std::shared_ptr<Device> cpu) : Device(cpu->info()), cpu_(std::move(cpu)) {}

  ~StandIn() override {
    for (const auto& [start, block] : blocks_) cpu_->release(start);
  }

  void* allocate(u64 bytes) override {
    const Lock lock(mutex_);
    return blocks_.emplace(static_cast<char*>(cpu_->allocate(bytes)), Block{bytes}).first->first;
  }

  void release(void* memory) noexcept override {
    const Lock lock(mutex_);
    run_until(
        [&] { return std::ranges::all_of(lanes_, [](auto& l) { return l->steps.empty(); }); });
    blocks_.at(static_cast<char*>(memory)).is_live = false;
  }

  std::shared_ptr<void> allocate_internal(u64 bytes) override {
    void* const memory = allocate(bytes);
    std::memset(memory, 0x5a, bytes);
    return {memory, [this, alive = shared_from_this()](void* unused) {
              const Lock lock(mutex_);
              blocks_.at(static_cast<char*>(unused)).is_live = false;
            }};
  }

  u64 free_bytes() override { return cpu_->free_bytes(); }
  std::shared_ptr<void> allocate_pinned(u64 bytes) override { return cpu_->allocate_pinned(bytes); }
  Reach reach_of(const void* address) override {
    return is_live(address) ? Reach::device : Reach::unknown;
  }

  std::shared_ptr<Function> load(const Kernel& kernel, const std::string& code) override {
    return std::make_shared<LazyFunction>(*this, kernel.name, cpu_->load(kernel, code));
  }

  std::shared_ptr<void> create_stream() override {
    const Lock lock(mutex_);
    std::uintptr_t handle = 16;
    while (by_handle_.contains(handle)) handle += 16;
    by_handle_[handle] = new_lane();
    return {reinterpret_cast<void*>(handle),  // NOLINT(*-int-to-ptr)
            [this, alive = shared_from_this(), handle](void* /*stream*/) {
              const Lock while_closing(mutex_);
              by_handle_.erase(handle);
            }};
  }

  void copy(Stream stream, Direction direction, void* to, const void* from, u64 bytes) override {
    enqueue(stream, {[=] { std::memcpy(to, from, bytes); }});
    if (direction != Direction::within) synchronize(stream);
  }

  void fill(Stream stream, void* to, unsigned char value, u64 bytes) override {
    enqueue(stream, {[=] { std::memset(to, value, bytes); }});
  }

  void synchronize(Stream stream) override {
    const Lock lock(mutex_);
    run_until([&own = lane(stream)] { return own.steps.empty(); });
  }

  StreamIdentity identify(Stream stream) override {
    const Lock lock(mutex_);
    const Lane& own = lane(stream);
    return {own.id, own.capture ? std::optional(own.capture->id) : std::nullopt};
  }

  std::shared_ptr<Event> create_event() override { return std::make_shared<LazyEvent>(*this); }

  GraphLauncher record(Stream stream, const Action& enqueue_all) override {
    const Lock lock(mutex_);
    const auto graph = std::make_shared<CapturedGraph>(CapturedGraph{++last_id_});
    lane(stream).capture = graph;
    const std::shared_ptr<void> ends(nullptr, [&](void*) { lane(stream).capture.reset(); });
    enqueue_all();
    return [this, graph](Stream on) {
      for (const Step& step : graph->steps) enqueue(on, step);
      enqueue(on, {[graph] {}});
    };
  }

  bool give_to_graph(Stream stream, std::shared_ptr<void> owned) override {
    const Lock lock(mutex_);
    lane(stream).capture->owned.push_back(std::move(owned));
    return true;
  }

  void collect_from_graphs() noexcept override {}

  std::vector<double> time(Stream /*stream*/, unsigned /*count*/,
                           const Sample& /*sample*/) override {
    throw Error("the stand-in has no clock");
  }

 private:
  using Lock = std::lock_guard<std::recursive_mutex>;

  /// Freed memory is kept, so that no later allocation hides a stale pointer.
  struct Block {
    u64 bytes;
    bool is_live = true;
  };

  class LazyEvent final : public Event {
   public:
    explicit LazyEvent(StandIn& device) : alive_(device.shared_from_this()), device_(device) {}

    void record(Stream stream) noexcept override {
      reached_ = std::make_shared<std::atomic<bool>>(false);
      device_.enqueue(stream, {[reached = reached_] { *reached = true; }});
    }
    bool is_reached() noexcept override { return *reached_; }
    void wait() noexcept override {
      device_.run_until([&] { return is_reached(); });
    }
    void hold_back(Stream stream) override {
      device_.enqueue(stream, {.is_ready = [reached = reached_] { return reached->load(); }});
    }

   private:
    std::shared_ptr<Device> alive_;
    StandIn& device_;
    std::shared_ptr<std::atomic<bool>> reached_ = std::make_shared<std::atomic<bool>>(true);
  };

  class LazyFunction final : public Function {
   public:
    LazyFunction(StandIn& device, std::string name, std::shared_ptr<Function> code)
        : device_(device), name_(std::move(name)), code_(std::move(code)) {}

    void launch(Stream stream, Grid grid, const void* arguments) const override {
      if (name_ == "hold") {
        const auto hold = *static_cast<const HoldArguments*>(arguments);
        return device_.enqueue(
            stream,
            {.is_ready = [hold] { return *hold.released >= hold.ticket; }, .is_long_kernel = true});
      }
      if (name_ == "fill_table")
        return device_.enqueue(stream, {run<TableArguments>(grid, arguments)});
      const auto& pass = *static_cast<const PassArguments*>(arguments);
      const std::array used{pass.limbs[0].limbs[0].tables, static_cast<const void*>(pass.in.at),
                            static_cast<const void*>(pass.via.at)};
      const auto checked = [&device = device_, used, go = run<PassArguments>(grid, arguments)] {
        for (const void* memory : used) ASSERT_TRUE(device.is_live(memory)) << "memory is freed";
        go();
      };
      device_.enqueue(stream, {.run = checked, .counters = pass.legs.counters});
    }

   private:
    template <class Arguments>
    Action run(Grid grid, const void* arguments) const {
      return [code = std::weak_ptr(code_), grid, kept = *static_cast<const Arguments*>(arguments)] {
        ASSERT_FALSE(code.expired()) << "code is unloaded";
        code.lock()->launch(nullptr, grid, &kept);
      };
    }

    StandIn& device_;
    std::string name_;
    std::shared_ptr<Function> code_;
  };

  bool is_live(const void* address) {
    const Lock lock(mutex_);
    auto block = blocks_.upper_bound(static_cast<const char*>(address));
    return block != blocks_.begin() && (--block)->second.is_live &&
           std::less<>()(address, block->first + block->second.bytes);
  }

  std::shared_ptr<Lane> new_lane() {
    return lanes_.emplace_back(std::make_shared<Lane>(Lane{++last_id_}));
  }

  Lane& lane(Stream stream) {
    static std::atomic<std::uintptr_t> threads = 0;
    static thread_local const std::uintptr_t own_handle = 2 * ++threads + 1;
    const auto handle = reinterpret_cast<std::uintptr_t>(stream);
    auto& found = by_handle_[stream == per_thread_stream ? own_handle : handle];
    if (!found) found = new_lane();
    return *found;
  }

  void enqueue(Stream stream, Step step) {
    const Lock lock(mutex_);
    Lane& own = lane(stream);
    own.capture ? own.capture->steps.push_back(std::move(step))
                : own.steps.push_back(std::move(step));
  }

  /// Takes the next step of each stream that can go on.
  std::vector<Step> take_turns(bool ends_long_kernels) {
    std::vector<Step> turns;
    std::set<const void*> counters;
    for (const auto& own : lanes_) {
      if (own->steps.empty()) continue;
      const Step& next = own->steps.front();
      if (!next.is_ready() && !(next.is_long_kernel && ends_long_kernels)) continue;
      const bool is_shared = next.counters != nullptr && !counters.insert(next.counters).second;
      EXPECT_FALSE(is_shared) << "kernels that may overlap share counters";
      EXPECT_TRUE(next.counters == nullptr || is_live(next.counters)) << "counters are freed";
      turns.push_back(next);
      own->steps.pop_front();
    }
    return turns;
  }

  void run_until(const std::function<bool()>& is_done) {
    const Lock lock(mutex_);
    while (!is_done()) {
      std::vector<Step> turns = take_turns(false);
      if (turns.empty()) turns = take_turns(true);
      ASSERT_FALSE(turns.empty()) << "the streams wait for each other";
      for (const Step& step : turns) step.run();
    }
  }

  std::shared_ptr<Device> cpu_;
  std::recursive_mutex mutex_;
  std::map<char*, Block, std::less<>> blocks_;
  std::vector<std::shared_ptr<Lane>> lanes_;
  std::map<std::uintptr_t, std::shared_ptr<Lane>> by_handle_;
  u64 last_id_ = 0;
};

}  // namespace

std::shared_ptr<Device> open_stand_in_device() {
  return std::make_shared<StandIn>(open_host_device(list_host_devices()[0]));
}

}  // namespace nttforge
