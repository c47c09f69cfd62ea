#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "tests/support/fixtures.hpp"

namespace nttforge {

/// Another device, with its allocations and waits counted and its memory capped.
class CountingDevice final : public Device {
 public:
  explicit CountingDevice(std::shared_ptr<Device> inner)
      : Device(inner->info()), inner_(std::move(inner)) {}

  u64 capacity = ~u64{0};
  u64 allocated_bytes = 0;
  unsigned allocations = 0;
  std::atomic<unsigned> waits = 0;
  unsigned loads = 0;

  void* allocate(u64 bytes) override {
    if (bytes > free_bytes()) fail<OutOfMemory>("not enough device memory");
    ++allocations;
    allocated_bytes += bytes;
    return sizes_.emplace(inner_->allocate(bytes), bytes).first->first;
  }

  void release(void* memory) noexcept override {
    allocated_bytes -= sizes_.extract(memory).mapped();
    inner_->release(memory);
  }

  std::shared_ptr<Function> load(const Kernel& kernel, const std::string& code) override {
    const std::lock_guard lock(mutex_);
    ++loads;
    return inner_->load(kernel, code);
  }

  void synchronize(Stream stream) override {
    ++waits;
    inner_->synchronize(stream);
  }

  bool orders_work(Stream stream) override { return inner_->orders_work(stream); }
  std::shared_ptr<void> allocate_pinned(u64 bytes) override {
    return inner_->allocate_pinned(bytes);
  }
  u64 free_bytes() override { return capacity - allocated_bytes; }
  std::shared_ptr<void> create_stream() override { return inner_->create_stream(); }
  bool is_capturing(Stream stream) override { return inner_->is_capturing(stream); }
  Action record(Stream stream, const Action& enqueue) override {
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
