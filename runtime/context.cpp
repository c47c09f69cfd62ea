// Context, Plan and Buffer: thin handles on the runtime's own classes.
#include <nttforge/nttforge.hpp>

#include "generator/parallel.hpp"
#include "runtime/loaded_plan.hpp"

namespace nttforge {

Context::Context(const ContextOptions& options)
    : engine_(std::make_shared<Engine>(options, Engine::DeviceUse::required)) {
  engine_->warm_up();
}

Plan Context::plan(const Problem& problem, std::string_view schedule) const {
  return Plan(engine_->plan(Transform::of(problem), schedule));
}

std::vector<Plan> Context::plans(const std::vector<Problem>& problems) const {
  // Every problem is checked before anything compiles.
  std::vector<Transform> transforms(problems.size());
  on_threads(problems.size(), [&](u64 i) { transforms[i] = Transform::of(problems[i]); });
  std::vector<Plan> all(problems.size(), Plan(nullptr));
  on_threads(all.size(), [&](u64 i) { all[i] = Plan(engine_->plan(transforms[i])); });
  return all;
}

Buffer Context::allocate_pinned(u64 bytes) const {
  Buffer buffer;
  const std::shared_ptr<void> pinned =
      bytes > 0 ? engine_->device()->allocate_pinned(bytes) : nullptr;
  buffer.memory_ = {pinned.get(), {engine_->device(), bytes, pinned}};
  return buffer;
}

Queue Context::queue(void* stream) const { return {engine_->device(), stream}; }
Buffer Context::allocate(u64 bytes) const { return {engine_->device(), bytes}; }
std::string Context::arch() const { return engine_->target().arch; }
int Context::ordinal() const { return engine_->device()->info().ordinal; }

std::string Plan::schedule() const { return loaded_->choice().schedule.to_string(); }
Source Plan::source() const { return loaded_->choice().source; }
std::string Plan::reason() const { return loaded_->choice().reason; }
u64 Plan::table_bytes() const { return loaded_->table_bytes(); }

u64 Plan::workspace_bytes(const Call& call) const {
  const auto measured = loaded_->serving(call).measure(call);
  return measured ? measured->workspace_bytes() : 0;
}

Dimensions Plan::dimensions() const {
  const Shape& shape = loaded_->transform().shape;
  const Extent& extent = loaded_->transform().extent;
  return {input_of(shape, extent).points,
          pow2(shape.log_out()),
          extent.batch,
          extent.limbs,
          shape.words.bytes,
          shape.in_layout,
          shape.out_layout,
          extent.cosets,
          shape.in2_shared ? In2Batch::shared : In2Batch::own};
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
    : memory_(bytes > 0 ? device->allocate(bytes) : nullptr, {device, bytes, nullptr}) {}

void Buffer::Release::operator()(void* memory) {
  if (!pinned) return device->release(memory);
  pinned.reset();
  device->destroy_retired();
}

}  // namespace nttforge
