#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "tests/support/fixtures.hpp"

namespace nttforge {

/// Another device, with its allocations and waits counted and its memory capped.
class CountingDevice : public Device {
 public:
  explicit CountingDevice(std::shared_ptr<Device> inner)
      : Device(inner->info()), inner_(std::move(inner)) {}

  u64 capacity = ~u64{0};
  bool graphs_keep_objects = true;
  std::atomic<u64> allocated_bytes = 0;
  std::atomic<unsigned> allocations = 0;
  std::atomic<unsigned> waits = 0;
  std::atomic<unsigned> loads = 0;
  std::atomic<unsigned> launches = 0;

  void* allocate(u64 bytes) override {
    count_allocation(bytes);
    const std::lock_guard lock(mutex_);
    return sizes_.emplace(inner_->allocate(bytes), bytes).first->first;
  }

  void release(void* memory) noexcept override {
    const std::lock_guard lock(mutex_);
    allocated_bytes -= sizes_.extract(memory).mapped();
    inner_->release(memory);
  }

  std::shared_ptr<void> allocate_internal(u64 bytes) override {
    count_allocation(bytes);
    std::shared_ptr<void> memory = inner_->allocate_internal(bytes);
    return {memory.get(), [this, alive = shared_from_this(), memory, bytes](void*) mutable {
              memory.reset();
              allocated_bytes -= bytes;
            }};
  }

  std::shared_ptr<Function> load(const Kernel& kernel, const std::string& code) override {
    ++loads;
    return std::make_shared<CountedFunction>(inner_->load(kernel, code), launches);
  }

  void synchronize(Stream stream) override {
    ++waits;
    inner_->synchronize(stream);
  }

  Reach reach_of(const void* address) override { return inner_->reach_of(address); }
  StreamIdentity identify(Stream stream) override { return inner_->identify(stream); }
  std::shared_ptr<Event> create_event() override { return inner_->create_event(); }
  bool give_to_graph(Stream stream, std::shared_ptr<void> owned) override {
    return graphs_keep_objects && inner_->give_to_graph(stream, std::move(owned));
  }
  void collect_from_graphs() noexcept override { inner_->collect_from_graphs(); }
  std::shared_ptr<void> allocate_pinned(u64 bytes) override {
    return inner_->allocate_pinned(bytes);
  }
  u64 free_bytes() override { return capacity - allocated_bytes; }
  std::shared_ptr<void> create_stream() override { return inner_->create_stream(); }
  GraphLauncher record(Stream stream, const Action& enqueue) override {
    return inner_->record(stream, enqueue);
  }
  void copy(Stream stream, Direction direction, void* to, const void* from, u64 bytes) override {
    inner_->copy(stream, direction, to, from, bytes);
  }
  void fill(Stream stream, void* to, unsigned char value, u64 bytes) override {
    inner_->fill(stream, to, value, bytes);
  }
  std::vector<double> time(Stream stream, unsigned count, const Sample& sample) override {
    return inner_->time(stream, count, sample);
  }

 private:
  class CountedFunction final : public Function {
   public:
    CountedFunction(std::shared_ptr<Function> inner, std::atomic<unsigned>& launches)
        : inner_(std::move(inner)), launches_(launches) {}

    void launch(Stream stream, Grid grid, const void* arguments) const override {
      ++launches_;
      inner_->launch(stream, grid, arguments);
    }

   private:
    std::shared_ptr<Function> inner_;
    std::atomic<unsigned>& launches_;
  };

  void count_allocation(u64 bytes) {
    if (bytes > free_bytes()) fail<OutOfMemory>("not enough device memory");
    ++allocations;
    allocated_bytes += bytes;
  }

  std::shared_ptr<Device> inner_;
  std::map<void*, u64> sizes_;
  std::mutex mutex_;
};

class OnEachCountingDevice : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (IsSkipped()) return;
    device_ = std::make_shared<CountingDevice>(engine().device());
    counted_.emplace(std::make_shared<Engine>(test_options(engine().target().arch), device_));
  }

  std::shared_ptr<CountingDevice> device_;
  std::optional<Context> counted_;
};

}  // namespace nttforge
