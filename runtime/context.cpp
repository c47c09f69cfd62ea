// Context, Plan and Buffer: thin handles on the runtime's own classes.
#include <nttforge/nttforge.hpp>

#include "runtime/loaded_plan.hpp"

namespace nttforge {

Context::Context(const ContextOptions& options)
    : engine_(std::make_shared<Engine>(options, Engine::DeviceUse::required)) {}

Plan Context::plan(const Problem& problem, std::string_view schedule) const {
  const Transform transform = Transform::of(problem);
  return Plan(engine_->plan(transform, engine_->choose(transform, schedule)));
}

Queue Context::queue(void* stream) const { return {engine_->device(), stream}; }
Buffer Context::allocate(u64 bytes) const { return {engine_->device(), bytes}; }
std::string Context::arch() const { return engine_->target().arch; }

std::string Plan::schedule() const { return loaded_->choice().schedule.to_string(); }
Source Plan::source() const { return loaded_->choice().source; }
std::string Plan::reason() const { return loaded_->choice().reason; }
u64 Plan::input_bytes() const { return loaded_->transform().input_bytes(); }
u64 Plan::output_bytes() const { return loaded_->transform().output_bytes(); }
u64 Plan::table_bytes() const { return loaded_->table_bytes(); }
u64 Plan::workspace_bytes(const Call& call) const { return loaded_->measure(call).workspace_bytes; }

Buffer::Buffer(const std::shared_ptr<Device>& device, u64 bytes)
    : memory_(bytes > 0 ? device->allocate(bytes) : nullptr, {device, bytes}) {}

void Buffer::Release::operator()(void* memory) const { device->release(memory); }

}  // namespace nttforge
