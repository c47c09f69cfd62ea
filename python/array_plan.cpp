#include "python/array_plan.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include "generator/parallel.hpp"
#include "python/array_layout.hpp"
#include "python/long_calls.hpp"

namespace nb = nanobind;

namespace nttforge {
namespace {

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

constexpr u64 long_call_bytes = 8 << 20;  // below this, starting a thread would show in the time

Stream handle_of(std::uintptr_t stream) {
  return reinterpret_cast<Stream>(stream);  // NOLINT(*-int-to-ptr)
}

/// Where an array lies: on the host, or on a GPU of some vendor.
template <class Array>
std::pair<Backend, int> home_of(const Array& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value ||
      type == nb::device::rocm_host::value)
    return {Backend::host, 0};
  if (type == nb::device::rocm::value) return {Backend::hip, array.device_id()};
  if (type == nb::device::cuda::value || type == nb::device::cuda_managed::value)
    return {Backend::cuda, array.device_id()};
  fail("an array is on a kind of device that nttforge does not run on");
}

/// The Python side has dealt with signs.
template <class Array>
Array integer_array(nb::handle given, std::string_view name) {
  Array array;
  if (!nb::try_cast(given, array, false)) {
    fail("{} is {}not an aligned array of integers", name,
         std::is_same_v<Array, Output> ? "read-only, or " : "");
  }
  const auto code = nb::dlpack::dtype_code(array.dtype().code);
  if (code != nb::dlpack::dtype_code::UInt && code != nb::dlpack::dtype_code::Int)
    fail("{} must hold unsigned integers", name);
  return array;
}

}  // namespace

SharedContext::SharedContext(const ContextOptions& options)
    : engine(std::make_shared<Engine>(options, Engine::DeviceUse::required)),
      made_at_fork_depth(fork_depth()) {
  engine->warm_up();
}

void SharedContext::check_process() const {
  if (made_at_fork_depth != fork_depth() && engine->target().backend != Backend::host)
    fail<Error>("a GPU cannot be used after a fork: start processes with the method \"spawn\"");
}

std::vector<ArrayPlan> ArrayPlan::of(const std::shared_ptr<SharedContext>& shared,
                                     const std::vector<std::pair<Problem, std::string>>& wanted) {
  shared->check_process();
  std::vector<ArrayPlan> plans(wanted.size());
  const auto make = [&](u64 i) {
    const Transform transform = Transform::of(wanted[i].first);
    const Integer widest = std::ranges::max(transform.limbs, {}, &Limb::modulus).modulus;
    plans[i].shared_ = shared;
    plans[i].fills_words_ = widest.bit_width() == 8 * transform.shape.words.bytes;
    plans[i].plan_.emplace(shared->engine->plan(transform, wanted[i].second));
  };
  run_without_gil([&] { on_threads(plans.size(), make); }, true);
  return plans;
}

void ArrayPlan::execute_on_host(const Call& call, std::uintptr_t stream) const {
  const bool must_queue = shared_->host_calls > 0;
  const std::shared_ptr<void> counted(&++shared_->host_calls, [](unsigned* calls) { --*calls; });
  const auto work = [&] {
    if (stream != 0) shared_->context.queue(handle_of(stream)).synchronize();
    std::unique_lock lock(shared_->host_mutex, std::defer_lock);
    while (!lock.try_lock_for(std::chrono::milliseconds(50))) stop_if_interrupted();
    shared_->host_queue.execute_host(*plan_, call);
  };
  run_without_gil(
      work, must_queue ||
                plan_->output_bytes(call) * std::max<u64>(call.items.size(), 1) > long_call_bytes);
}

/// The buffers of a call or of an item, which live as long as this does.
struct ArrayPlan::Arrays {
  Input in;
  Input in2;
  Output out;
  Call call{};
  bool has_host_data = false;
};

/// An item has no `limbs`: it holds one, with no axis for it.
ArrayPlan::Arrays ArrayPlan::read(nb::handle first, nb::handle second, nb::handle destination,
                                  std::optional<u64> limbs) const {
  Arrays arrays{integer_array<Input>(first, "the input"),
                second.is_none() ? Input() : integer_array<Input>(second, "the second input"),
                integer_array<Output>(destination, "`out`")};
  const Dimensions plan = plan_->dimensions();
  const DeviceInfo& device = shared_->engine->device()->info();
  const auto layout_of = [&](const auto& array, Layout layout, u64 points, u64 flat_batch,
                             std::string_view name) {
    const auto [backend, ordinal] = home_of(array);
    if (backend == Backend::host) arrays.has_host_data = true;
    if (backend != Backend::host && (backend != device.backend || ordinal != device.ordinal))
      fail("{} is on {} device {}, and the plan is for another device", name, name_of(backend),
           ordinal);
    std::vector<ArrayAxis> axes(array.ndim());
    for (std::size_t i = 0; i < axes.size(); ++i) axes[i] = {array.shape_ptr()[i], array.stride(i)};
    return ArrayLayout::of(
        std::move(axes), array.itemsize(),
        {layout, points, limbs.value_or(1), limbs && plan.limbs > 1, flat_batch, plan.word_bytes},
        name);
  };
  // A range of cosets is more rows of a matrix, and otherwise a larger batch.
  const u64 batch = limbs ? plan.batch : 1;
  const u64 batches = plan.out_layout == Layout::contiguous ? plan.cosets : 1;
  const ArrayLayout from = layout_of(arrays.in, plan.layout, plan.input_points, batch, "the input");
  const ArrayLayout to =
      layout_of(arrays.out, plan.out_layout, plan.output_points * plan.cosets / batches,
                batch * batches, "`out`");
  if (arrays.in2.is_valid()) {
    const bool is_shared = plan.in2_batch == In2Batch::shared;
    const ArrayLayout other = layout_of(arrays.in2, plan.layout, plan.input_points,
                                        is_shared ? 1 : batch, "the second input");
    if (is_shared && other != ArrayLayout{1, 0})
      fail("the second input must hold one transform, with no gaps");
    if (!is_shared && other != from) fail("the two inputs differ in their batch or their strides");
  }
  if (to.batch != from.batch * batches)
    fail("the input holds a batch of {}, and `out` one of {}", from.batch, to.batch / batches);
  arrays.call = {arrays.in.data(),  arrays.in2.is_valid() ? arrays.in2.data() : nullptr,
                 arrays.out.data(), from.batch,
                 from.stride,       to.stride};
  return arrays;
}

void ArrayPlan::submit(Call call, bool has_host_data, nb::handle shift, const Venue& venue) const {
  if (!shift.is_none()) call.shift = Integer::parse(nb::str(shift).c_str());
  if (has_host_data) return execute_on_host(call, venue.stream);
  Queue queue = shared_->context.queue(handle_of(venue.stream));
  Output workspace;
  // A graph must own its workspace, since a pool would hand this one out again.
  if (const u64 bytes = plan_->workspace_bytes(call);
      bytes > 0 && !shared_->engine->device()->identify(handle_of(venue.stream)).capture) {
    workspace = nb::cast<Output>(venue.allocate(venue.like, bytes));
    queue.use_workspace(workspace.data(), bytes);
  }
  queue.execute(*plan_, call);
}

void ArrayPlan::execute(nb::handle first, nb::handle second, nb::handle destination,
                        nb::handle limbs, nb::handle shift, const Venue& venue) const {
  shared_->check_process();
  std::optional<std::vector<unsigned>> listed;
  if (!nb::try_cast(limbs, listed)) fail("`limbs` must be a sequence of indices, from 0 up");
  Arrays arrays =
      read(first, second, destination, listed ? listed->size() : plan_->dimensions().limbs);
  if (listed) arrays.call.limbs = *listed;
  submit(arrays.call, arrays.has_host_data, shift, venue);
}

void ArrayPlan::execute_items(const nb::list& items, nb::handle shift, const Venue& venue) const {
  shared_->check_process();
  std::vector<Arrays> all;
  std::vector<Item> listed;
  for (const nb::handle item : items) {
    unsigned limb = 0;
    if (!nb::try_cast(item[0], limb)) fail("an item's limb must be an index, from 0 up");
    const Call& own = all.emplace_back(read(item[1], item[3], item[2], std::nullopt)).call;
    const Call& first = all[0].call;
    if (std::tie(own.batch, own.in_stride, own.out_stride) !=
        std::tie(first.batch, first.in_stride, first.out_stride))
      fail("item {} differs from the first in its batch or its strides", listed.size());
    listed.push_back({limb, own.in, own.out, own.in2});
  }
  if (all.empty()) return;
  const Call& first = all[0].call;
  submit({.batch = first.batch,
          .in_stride = first.in_stride,
          .out_stride = first.out_stride,
          .items = listed},
         std::ranges::any_of(all, &Arrays::has_host_data), shift, venue);
}

}  // namespace nttforge
