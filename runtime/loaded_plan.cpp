#include "runtime/loaded_plan.hpp"

#include <set>

#include "runtime/launcher.hpp"

namespace nttforge {

LoadedPlan::LoadedPlan(Engine& engine, Transform transform, Choice choice, LoadedKernels kernels)
    : device_(engine.device()),
      transform_(std::move(transform)),
      choice_(std::move(choice)),
      passes_(lower(transform_.shape, engine.target(), choice_.schedule)),
      out_of_place_(Route::of(transform_.shape, passes_, false)),
      in_place_(Route::of(transform_.shape, passes_, true)),
      pending_work_(*device_) {
  for (const Pass& pass : passes_) {
    if (const Shift* shift = pass.shift()) shift_entries_.emplace(transform_, *shift);
  }
  resident_ = std::make_shared<Resident>(
      Resident{std::move(kernels.passes), Tables::of(engine, transform_, passes_, *kernels.fill),
               kernels.fill});
}

void LoadedPlan::add_others(CallSizes sizes,
                            std::vector<std::shared_ptr<const LoadedPlan>> others) {
  sizes_ = std::move(sizes);
  others_ = std::move(others);
}

const LoadedPlan& LoadedPlan::serving(const Call& call) const {
  const std::optional<std::size_t> index = sizes_.other_for(transform_.extent, call);
  return index && others_[*index] ? *others_[*index] : *this;
}

u64 LoadedPlan::table_bytes() const {
  std::set all(resident_->tables.begin(), resident_->tables.end());
  for (const auto& other : others_) {
    if (other) all.insert(other->resident_->tables.begin(), other->resident_->tables.end());
  }
  u64 bytes = 0;
  for (const auto& tables : all) bytes += tables->bytes();
  return bytes;
}

void LoadedPlan::keep(std::shared_ptr<void> owned) const {
  const std::lock_guard lock(mutex_);
  kept_.push_back(std::move(owned));
}

std::optional<CheckedCall> LoadedPlan::measure(const Call& call) const {
  const std::optional<Extent> extent = extent_of(transform_, call);
  if (!extent) return std::nullopt;
  const auto is_in_place = [](const auto& buffers) {
    return buffers.out.address != nullptr && buffers.out.address == buffers.in.address;
  };
  const bool in_place = is_in_place(call) || std::ranges::any_of(call.items, is_in_place);
  const Route& route = in_place ? in_place_ : out_of_place_;
  Extent slice = *extent;
  slice.batch = route.slice(transform_.shape, slice, in_place);
  const u64 bytes = route.workspace_bytes(transform_.shape, slice);
  const u64 items = std::max<u64>(call.items.size(), 1);
  const u64 slices = ceil_div(items, std::max<u64>(slice_bytes / std::max<u64>(bytes, 1), 1));
  return CheckedCall{
      call, *extent, route, shift_of(transform_, call), slice.batch, ceil_div(items, slices),
      bytes};
}

std::optional<CheckedCall> LoadedPlan::check(const Call& call, Memory memory) const {
  std::optional<CheckedCall> checked = measure(call);
  if (checked) check_buffers(*device_, transform_.shape, checked->extent, call, memory);
  return checked;
}

void LoadedPlan::launch_directly(const CheckedCall& checked, Stream stream,
                                 const StreamIdentity& identity, void* workspace,
                                 std::shared_ptr<Event>* end) const {
  PendingWork::Entry entry(pending_work_, stream, identity);
  if (end != nullptr) *end = entry.end();
  launch(*this, checked, checked.route.launches, stream,
         {workspace, needs_counters() ? entry.counters() : nullptr});
}

}  // namespace nttforge
