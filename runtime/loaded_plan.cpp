#include "runtime/loaded_plan.hpp"

#include "runtime/two_legs.hpp"

namespace nttforge {
namespace {

// HIP counts a launch's threads in 32 bits, and CUDA its blocks in 31. Two legs may double them.
constexpr unsigned log_max_threads = 29;

}  // namespace

LoadedPlan::LoadedPlan(const Engine& engine, Transform transform, Choice choice,
                       std::vector<std::shared_ptr<Function>> functions)
    : device_(engine.device()),
      transform_(std::move(transform)),
      choice_(std::move(choice)),
      passes_(lower(transform_.shape, engine.target(), choice_.schedule)),
      out_of_place_(Route::of(transform_.shape, passes_, false)),
      in_place_(Route::of(transform_.shape, passes_, true)),
      pending_work_(*device_) {
  Tables tables(engine, transform_, passes_, *functions.back());
  resident_ = std::make_shared<Resident>(Resident{std::move(functions), std::move(tables)});
}

void LoadedPlan::keep(std::shared_ptr<void> owned) const {
  const std::lock_guard lock(mutex_);
  kept_.push_back(std::move(owned));
}

std::optional<CheckedCall> LoadedPlan::measure(const Call& call) const {
  const std::optional<Extent> extent = extent_of(transform_, call);
  if (!extent) return std::nullopt;
  const Route& taken = route(call.out.address != nullptr && call.out.address == call.in.address);
  return CheckedCall{call, *extent, taken, taken.workspace_bytes(transform_.shape, *extent)};
}

std::optional<CheckedCall> LoadedPlan::check(const Call& call, Memory memory) const {
  const std::optional<CheckedCall> checked = measure(call);
  if (!checked) return std::nullopt;
  check_buffers(transform_.shape, checked->extent, call, memory);
  check_memory(*device_, call.in.address, memory, "the call's `in`");
  check_memory(*device_, call.out.address, memory, "the call's `out`");
  if (call.in2.address != nullptr)
    check_memory(*device_, call.in2.address, memory, "the call's `in2`");
  return checked;
}

void LoadedPlan::launch_directly(const CheckedCall& checked, Stream stream,
                                 const StreamIdentity& identity, void* workspace,
                                 std::shared_ptr<Event>* end) const {
  PendingWork::Entry entry(pending_work_, stream, identity);
  if (end != nullptr) *end = entry.end();
  launch(checked, stream, {workspace, needs_counters() ? entry.counters() : nullptr});
}

void LoadedPlan::launch(const CheckedCall& checked, Stream stream, Scratch scratch) const {
  if (checked.route.copies_input) {
    device_->copy(stream, Device::Direction::within, scratch.workspace, checked.call.in.address,
                  checked.workspace_bytes);
  }
  launch_steps(checked, checked.route.launches, stream, scratch);
}

void LoadedPlan::launch_steps(const CheckedCall& checked, std::span<const Launch> steps,
                              Stream stream, Scratch scratch) const {
  const auto& [call, extent, route, workspace_bytes] = checked;
  const Shape& shape = transform_.shape;
  // By BufferRole. No launch writes to the first two.
  const std::array<void*, 4> bases{const_cast<void*>(call.in.address),
                                   const_cast<void*>(call.in2.address), call.out.address,
                                   scratch.workspace};
  const std::array<u64, 4> strides{extent.in_stride, extent.in_stride, extent.out_stride,
                                   route.workspace_layout(shape, extent).stride};
  const auto stride = [&](BufferRole role) { return strides[std::size_t(role)]; };
  const auto address = [&](BufferRole role, u64 first) -> void* {
    const u64 offset = Strided{shape.layout, 0, 0, 0, stride(role)}.at(first, 0, 0);
    return static_cast<std::byte*>(bases[std::size_t(role)]) + offset * shape.words.bytes;
  };

  const auto& [functions, tables] = *resident_;
  PassArguments arguments;
  arguments.limb_count = extent.limbs;
  for (const auto& [index, from, from2, via, to] : steps) {
    const Pass& pass = passes_[index];
    for (unsigned place = 0; place < extent.limbs; ++place) {
      const unsigned limb = call.limbs.empty() ? place : call.limbs[place];
      arguments.limbs[place] = {transform_.limbs[limb].modulus.words[0], tables.of(index, limb)};
    }
    const u64 limbs_in_row = pass.has_two_legs() ? extent.limbs : 1;
    const u64 most = std::max<u64>(
        1, ((u64{pass.schedule.elements} << log_max_threads) >> shape.log_out()) / limbs_in_row);
    for (u64 first = 0; first < extent.batch; first += most) {
      const u64 batch = std::min(most, extent.batch - first);
      arguments.in = {address(from, first), stride(from)};
      arguments.in2 = {address(from2, first), stride(from2)};
      arguments.via = {address(via, first), stride(via)};
      arguments.out = {address(to, first), stride(to)};
      arguments.batch = u32(batch);
      arguments.limb_tiles = u32(pass.blocks(batch));
      if (pass.has_two_legs()) {
        launch_two_legs(*functions[index], pass, stream, arguments, scratch.counters);
      } else {
        arguments.legs = {};
        functions[index]->launch(stream, {arguments.limb_tiles, extent.limbs}, &arguments);
      }
    }
  }
}

}  // namespace nttforge
