// Context, Plan and Buffer: thin handles on the runtime's own classes.
#include <nttforge/nttforge.hpp>

#include "runtime/loaded_plan.hpp"

namespace nttforge {

Context::Context(const ContextOptions& options)
    : engine_(std::make_shared<Engine>(options, Engine::DeviceUse::required)) {}

Plan Context::plan(const Problem& problem, std::string_view schedule) const {
  return Plan(engine_->plan(Transform::of(problem), schedule));
}

Queue Context::queue(void* stream) const { return {engine_->device(), stream}; }
Buffer Context::allocate(u64 bytes) const { return {engine_->device(), bytes}; }
std::string Context::arch() const { return engine_->target().arch; }
int Context::ordinal() const { return engine_->device()->info().ordinal; }

std::string Plan::schedule() const { return loaded_->choice().schedule.to_string(); }
Source Plan::source() const { return loaded_->choice().source; }
std::string Plan::reason() const { return loaded_->choice().reason; }
u64 Plan::table_bytes() const { return loaded_->resident()->tables.bytes(); }

u64 Plan::workspace_bytes(const Call& call) const {
  const auto measured = loaded_->measure(call);
  return measured ? measured->workspace_bytes : 0;
}

Dimensions Plan::dimensions() const {
  const Shape& shape = loaded_->transform().shape;
  const Extent& extent = loaded_->transform().extent;
  return {pow2(shape.log_n), pow2(shape.log_out()), extent.batch,
          extent.limbs,      shape.words.bytes,     shape.layout};
}

u64 Plan::input_bytes(const Call& call) const {
  const Shape& shape = loaded_->transform().shape;
  const auto measured = loaded_->measure(call);
  return measured ? input_of(shape, measured->extent).span() * shape.words.bytes : 0;
}

u64 Plan::output_bytes(const Call& call) const {
  const Shape& shape = loaded_->transform().shape;
  const auto measured = loaded_->measure(call);
  return measured ? output_of(shape, measured->extent).span() * shape.words.bytes : 0;
}

Buffer::Buffer(const std::shared_ptr<Device>& device, u64 bytes)
    : memory_(bytes > 0 ? device->allocate(bytes) : nullptr, {device, bytes}) {}

void Buffer::Release::operator()(void* memory) const { device->release(memory); }

}  // namespace nttforge
