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
      made_at_fork_depth(fork_depth()) {}

void SharedContext::check_process() const {
  if (made_at_fork_depth != fork_depth() && engine->target().backend != Backend::host)
    fail<Error>("a GPU cannot be used after a fork: start processes with the method \"spawn\"");
}

ArrayPlan::ArrayPlan(std::shared_ptr<SharedContext> shared, const Problem& problem,
                     const std::string& schedule)
    : shared_(std::move(shared)) {
  shared_->check_process();
  run_without_gil(
      [&] {
        const Transform transform = Transform::of(problem);
        const Integer widest = std::ranges::max(transform.limbs, {}, &Limb::modulus).modulus;
        fills_words_ = widest.bit_width() == 8 * transform.shape.words.bytes;
        plan_.emplace(shared_->engine->plan(transform, schedule));
      },
      true);
}

void ArrayPlan::execute_on_host(const Call& call) const {
  const bool must_queue = shared_->host_calls > 0;
  const std::shared_ptr<void> counted(&++shared_->host_calls, [](unsigned* calls) { --*calls; });
  const auto work = [&] {
    std::unique_lock lock(shared_->host_mutex, std::defer_lock);
    while (!lock.try_lock_for(std::chrono::milliseconds(50))) stop_if_interrupted();
    shared_->host_queue.execute_host(*plan_, call);
  };
  run_without_gil(work, must_queue || plan_->output_bytes(call) > long_call_bytes);
}

void ArrayPlan::execute(nb::handle first, nb::handle second, nb::handle destination,
                        nb::handle limbs, std::uintptr_t stream, const nb::callable& allocate,
                        nb::handle like) const {
  shared_->check_process();
  const auto in = integer_array<Input>(first, "the input");
  const auto in2 = second.is_none() ? Input() : integer_array<Input>(second, "the second input");
  const auto out = integer_array<Output>(destination, "`out`");
  std::optional<std::vector<unsigned>> listed;
  if (!nb::try_cast(limbs, listed)) fail("`limbs` must be a sequence of indices, from 0 up");

  const Dimensions dimensions = plan_->dimensions();
  const auto layout_of = [&](const auto& array, u64 points, std::string_view name) {
    if (home_of(array) != home_of(in)) fail("{} is on another device than the input", name);
    std::vector<Axis> axes(array.ndim());
    for (std::size_t i = 0; i < axes.size(); ++i) axes[i] = {array.shape_ptr()[i], array.stride(i)};
    return ArrayLayout::of(std::move(axes), array.itemsize(), dimensions, points,
                           listed ? listed->size() : dimensions.limbs, name);
  };
  const ArrayLayout from = layout_of(in, dimensions.input_points, "the input");
  const ArrayLayout to = layout_of(out, dimensions.output_points, "`out`");
  if (in2.is_valid() && layout_of(in2, dimensions.input_points, "the second input") != from)
    fail("the two inputs differ in their batch or their strides");
  if (to.batch != from.batch)
    fail("the input holds a batch of {}, and `out` one of {}", from.batch, to.batch);
  const Call call{
      in.data(), in2.is_valid() ? in2.data() : nullptr,  out.data(), from.batch, from.stride,
      to.stride, listed ? LimbList(*listed) : LimbList()};

  const auto [backend, ordinal] = home_of(in);
  if (backend == Backend::host) return execute_on_host(call);
  Device& device = *shared_->engine->device();
  if (backend != device.info().backend || ordinal != device.info().ordinal) {
    fail("the input is on {} device {}, and the plan is for another device", name_of(backend),
         ordinal);
  }
  auto* const handle = reinterpret_cast<Stream>(stream);  // NOLINT(*-int-to-ptr)
  Queue queue = shared_->context.queue(handle);
  Output workspace;
  // A graph must own its workspace, since a pool would hand this one out again.
  if (const u64 bytes = plan_->workspace_bytes(call);
      bytes > 0 && !device.identify(handle).capture) {
    workspace = nb::cast<Output>(allocate(like, bytes));
    queue.use_workspace(workspace.data(), bytes);
  }
  queue.execute(*plan_, call);
}

}  // namespace nttforge
