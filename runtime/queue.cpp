#include <nttforge/nttforge.hpp>

#include "runtime/graph_scratch.hpp"
#include "runtime/host_data/pipeline.hpp"
#include "runtime/launcher.hpp"

namespace nttforge {

struct Queue::State {
  State(std::shared_ptr<Device> own_device, Stream own_stream)
      : device(std::move(own_device)), stream(own_stream), workspace(*device) {}
  ~State() { device->collect_from_graphs(); }

  const LoadedPlan& serving(const LoadedPlan& plan, const Call& call) const {
    const DeviceInfo& theirs = plan.device().info();
    if (theirs.backend != device->info().backend || theirs.ordinal != device->info().ordinal)
      fail("the plan was made for another device than the queue's");
    return plan.serving(call);
  }

  void* lent_workspace(u64 bytes) const {
    if (bytes > lent->size())
      fail("the call needs {} bytes of workspace, and the queue was given {}", bytes, lent->size());
    return lent->data();
  }

  void launch_directly(const LoadedPlan& plan, const CheckedCall& call,
                       const StreamIdentity& identity) {
    const u64 bytes = call.workspace_bytes();
    if (lent || bytes == 0)
      return plan.launch_directly(call, stream, identity, lent ? lent_workspace(bytes) : nullptr);
    plan.launch_directly(call, stream, identity, workspace.take_turn(bytes, stream, identity),
                         &workspace.last_call());
  }

  void launch_in_graph(const LoadedPlan& plan, const CheckedCall& call,
                       const StreamIdentity& identity) {
    std::shared_ptr<GraphScratch> held = graph_scratch.lock();
    if (!held || held->capture() != identity) {
      held = std::make_shared<GraphScratch>(device, identity);
      graph_keeps_scratch = device->give_to_graph(stream, held);
      graph_scratch = held;
    }
    if (held->keep(plan) && !graph_keeps_scratch) plan.keep(held);
    Scratch scratch;
    if (const u64 bytes = call.workspace_bytes(); bytes > 0)
      scratch.workspace = lent ? lent_workspace(bytes) : held->workspace(bytes, workspace);
    if (plan.needs_counters()) scratch.counters = held->counters();
    launch(plan, call, call.route.launches, stream, scratch);
  }

  /// Waiting would spoil a capture, with an error that does not say why.
  StreamIdentity identify_outside_capture(std::string_view doing) const {
    const StreamIdentity identity = device->identify(stream);
    if (identity.capture) fail("{} cannot be captured in a graph", doing);
    return identity;
  }

  void synchronize(std::string_view doing) {
    const StreamIdentity identity = identify_outside_capture(doing);
    device->synchronize(stream);
    workspace.finished(identity);
    device->collect_from_graphs();
  }

  HostPipeline& pipeline() {
    return host_pipeline ? *host_pipeline : host_pipeline.emplace(device);
  }

  void copy_and_wait(Device::Direction direction, void* to, const void* from, u64 bytes) {
    constexpr std::string_view doing = "a copy that waits";
    identify_outside_capture(doing);
    if (bytes > 0) {
      if (to == nullptr || from == nullptr) fail("a copy's `to` or `from` is null");
      const bool up = direction == Device::Direction::to_device;
      check_memory(*device, to, up ? Memory::device : Memory::host, "the copy's `to`");
      check_memory(*device, from, up ? Memory::host : Memory::device, "the copy's `from`");
      if (bytes >= HostPipeline::least_staged_bytes) {
        synchronize(doing);
        return up ? pipeline().upload(to, from, bytes) : pipeline().download(to, from, bytes);
      }
      device->copy(stream, direction, to, from, bytes);
    }
    synchronize(doing);
  }

  std::shared_ptr<Device> device;
  Stream stream;
  Workspace workspace;
  std::optional<std::span<std::byte>> lent;   ///< The caller's, in place of `workspace`.
  std::weak_ptr<GraphScratch> graph_scratch;  ///< Of the latest capture.
  bool graph_keeps_scratch = false;
  std::optional<HostPipeline> host_pipeline;
};

Queue::Queue(std::shared_ptr<Device> device, void* stream)
    : state_(std::make_unique<State>(std::move(device), stream)) {}
Queue::Queue(Queue&& other) noexcept = default;
Queue& Queue::operator=(Queue&& other) noexcept = default;
Queue::~Queue() = default;

void Queue::execute(const Plan& plan, const Call& call) {
  const LoadedPlan& loaded = state_->serving(*plan.loaded_, call);
  const std::optional<CheckedCall> checked = loaded.check(call, Memory::device);
  if (!checked) return;
  state_->device->collect_from_graphs();
  const StreamIdentity identity = state_->device->identify(state_->stream);
  identity.capture ? state_->launch_in_graph(loaded, *checked, identity)
                   : state_->launch_directly(loaded, *checked, identity);
}

void Queue::execute_host(const Plan& plan, const Call& call) {
  const LoadedPlan& loaded = state_->serving(*plan.loaded_, call);
  const std::optional<CheckedCall> checked = loaded.check(call, Memory::either);
  if (!checked) return;
  state_->synchronize("a transform of host memory");
  state_->pipeline().run(*plan.loaded_, *checked);
}

void Queue::reserve(const Plan& plan, const Call& call) {
  const LoadedPlan& loaded = state_->serving(*plan.loaded_, call);
  const u64 bytes = plan.workspace_bytes(call);
  state_->lent ? void(state_->lent_workspace(bytes)) : state_->workspace.reserve(bytes);
  const StreamIdentity identity = state_->device->identify(state_->stream);
  if (identity.capture) return;
  PendingWork::Entry entry(loaded.pending_work(), state_->stream, identity);
  if (loaded.needs_counters()) entry.counters();
}

void Queue::use_workspace(void* memory, u64 bytes) {
  if (reinterpret_cast<std::uintptr_t>(memory) % 16 != 0)
    fail("a workspace must be aligned to 16 bytes");
  if (memory != nullptr) check_memory(*state_->device, memory, Memory::device, "the workspace");
  state_->lent.emplace(static_cast<std::byte*>(memory), memory != nullptr ? bytes : 0);
}

void Queue::upload(void* to, const void* from, u64 bytes) {
  state_->copy_and_wait(Device::Direction::to_device, to, from, bytes);
}

void Queue::download(void* to, const void* from, u64 bytes) {
  state_->copy_and_wait(Device::Direction::to_host, to, from, bytes);
}

void Queue::synchronize() { state_->synchronize("a wait"); }

}  // namespace nttforge
