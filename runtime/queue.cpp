#include <nttforge/nttforge.hpp>

#include "runtime/host_data/pipeline.hpp"

namespace nttforge {
namespace {

void copy_and_wait(Device& device, Stream stream, Device::Direction direction, void* to,
                   const void* from, u64 bytes) {
  if (bytes > 0 && (to == nullptr || from == nullptr)) fail("a copy's `to` or `from` is null");
  if (bytes > 0) device.copy(stream, direction, to, from, bytes);
  device.synchronize(stream);
}

}  // namespace

Queue::Queue(std::shared_ptr<Device> device, void* stream)
    : device_(std::move(device)), stream_(stream) {}

const LoadedPlan& Queue::on_this_device(const Plan& plan) const {
  const DeviceInfo& theirs = plan.loaded_->device().info();
  if (theirs.backend != device_->info().backend || theirs.ordinal != device_->info().ordinal) {
    fail("the plan was made for another device than the queue's");
  }
  return *plan.loaded_;
}

void Queue::execute(const Plan& plan, const Call& call) {
  const LoadedPlan& loaded = on_this_device(plan);
  const CheckedCall checked = loaded.check(call);
  if (checked.workspace_bytes > 0) {
    grow_workspace(checked.workspace_bytes);
    if (!borrows_workspace_ && !workspace_captured_)
      workspace_captured_ = device_->is_capturing(stream_);
  }
  loaded.launch(checked, stream_, workspace_);
}

void Queue::execute_host(const Plan& plan, const Call& call) {
  const LoadedPlan& loaded = on_this_device(plan);
  if (device_->is_capturing(stream_))
    fail("a transform of host memory cannot be captured in a graph");
  synchronize();
  if (!host_pipeline_) host_pipeline_ = std::make_shared<HostPipeline>(device_);
  host_pipeline_->run(loaded, call);
}

void Queue::reserve(const Plan& plan, const Call& call) {
  grow_workspace(plan.workspace_bytes(call));
}

void Queue::grow_workspace(u64 bytes) {
  if (bytes <= workspace_bytes_) return;
  if (borrows_workspace_)
    fail("the call needs {} bytes of workspace, and the queue was given {}", bytes,
         workspace_bytes_);
  if (device_->is_capturing(stream_))
    fail("the call needs more workspace: reserve it before capturing a graph");
  if (workspace_ != nullptr && !workspace_captured_) {
    synchronize();
    owned_.pop_back();
  }
  workspace_ = nullptr;  // the queue stays usable if the allocation throws
  workspace_bytes_ = 0;
  workspace_captured_ = false;
  workspace_ = owned_.emplace_back(device_, bytes).data();
  workspace_bytes_ = bytes;
}

void Queue::use_workspace(void* memory, u64 bytes) {
  if (reinterpret_cast<std::uintptr_t>(memory) % 16 != 0)
    fail("a workspace must be aligned to 16 bytes");
  workspace_ = memory;
  workspace_bytes_ = memory != nullptr ? bytes : 0;
  borrows_workspace_ = true;
}

void Queue::upload(void* to, const void* from, u64 bytes) {
  copy_and_wait(*device_, stream_, Device::Direction::to_device, to, from, bytes);
}

void Queue::download(void* to, const void* from, u64 bytes) {
  copy_and_wait(*device_, stream_, Device::Direction::to_host, to, from, bytes);
}

void Queue::synchronize() { device_->synchronize(stream_); }

}  // namespace nttforge
