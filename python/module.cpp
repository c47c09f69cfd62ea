// nttforge._core: the C++ interface on DLPack arrays. nttforge/__init__.py is what users see.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <mutex>

#include "generator/problem/flags.hpp"
#include "python/array_layout.hpp"
#include "runtime/loader.hpp"

namespace nb = nanobind;

namespace nttforge {
namespace {

using Input = nb::ndarray<nb::ro>;
using Output = nb::ndarray<>;

/// The GPU that holds an array; empty for host memory.
template <class Array>
std::optional<int> gpu_of(const Array& array) {
  const int type = array.device_type();
  if (type == nb::device::cpu::value || type == nb::device::cuda_host::value ||
      type == nb::device::rocm_host::value)
    return std::nullopt;
  return array.device_id();
}

/// A context, with the one queue that its plans share for host arrays.
struct SharedContext {
  explicit SharedContext(const ContextOptions& options) : context(options) {}

  Context context;
  std::optional<int> gpu =
      context.arch() == "host" ? std::nullopt : std::optional(context.ordinal());
  Queue host_queue = context.queue();
  std::mutex host_mutex;
};

class ArrayPlan {
 public:
  ArrayPlan(std::shared_ptr<SharedContext> shared, const Problem& problem,
            const std::string& schedule)
      : shared_(std::move(shared)), plan_(shared_->context.plan(problem, schedule)) {}

  const Plan& plan() const { return plan_; }

  /// `allocate` gives an array of so many bytes, from a pool that is ordered on `stream`.
  void execute(const Input& in, const std::optional<Input>& in2, nb::handle destination,
               const std::optional<std::vector<unsigned>>& limbs, bool takes_signed,
               std::uintptr_t stream, const nb::callable& allocate, nb::handle like) const {
    Output out;
    if (!nb::try_cast(destination, out, false))
      fail("`out` is read-only, or does not hold integers");
    if (limbs && limbs->empty()) fail("`limbs` is empty");
    const Dimensions dimensions = plan_.dimensions();
    const auto layout_of = [&](const auto& array, u64 points, std::string_view name) {
      check_items(array.dtype(), takes_signed, name);
      if (gpu_of(array) != gpu_of(in)) fail("{} is on another device than the input", name);
      std::vector<Axis> axes(array.ndim());
      for (std::size_t i = 0; i < axes.size(); ++i)
        axes[i] = {array.shape_ptr()[i], array.stride(i)};
      return ArrayLayout::of(std::move(axes), array.itemsize(), dimensions, points,
                             limbs ? limbs->size() : dimensions.limbs, name);
    };
    const ArrayLayout from = layout_of(in, dimensions.input_points, "the input");
    const ArrayLayout to = layout_of(out, dimensions.output_points, "`out`");
    if (in2 && layout_of(*in2, dimensions.input_points, "the second input") != from)
      fail("the two inputs differ in their batch or their strides");
    if (to.batch != from.batch)
      fail("the input holds a batch of {}, and `out` one of {}", from.batch, to.batch);
    const Call call{in.data(),
                    in2 ? in2->data() : nullptr,
                    out.data(),
                    from.batch,
                    from.stride,
                    to.stride,
                    limbs ? std::span(*limbs) : std::span<const unsigned>{}};

    if (!gpu_of(in)) {
      const nb::gil_scoped_release unlocked;
      const std::lock_guard lock(shared_->host_mutex);
      return shared_->host_queue.execute_host(plan_, call);
    }
    if (gpu_of(in) != shared_->gpu)
      fail("the input is on GPU {}, and the plan is for another device", in.device_id());
    Queue queue = shared_->context.queue(reinterpret_cast<void*>(stream));  // NOLINT(*-int-to-ptr)
    Output workspace;
    if (const u64 bytes = plan_.workspace_bytes(call); bytes > 0) {
      workspace = nb::cast<Output>(allocate(like, bytes));
      queue.use_workspace(workspace.data(), bytes);
    }
    queue.execute(plan_, call);
  }

 private:
  static void check_items(nb::dlpack::dtype type, bool takes_signed, std::string_view name) {
    using enum nb::dlpack::dtype_code;
    const auto code = nb::dlpack::dtype_code(type.code);
    if (code != UInt && !(code == Int && takes_signed))
      fail("{} must hold unsigned integers: reduce it, and convert it to uint32 or uint64", name);
  }

  std::shared_ptr<SharedContext> shared_;
  Plan plan_;
};

struct ArrayContext {
  std::shared_ptr<SharedContext> shared;
};

void define_errors(nb::module_& module) {
  const nb::exception<Error> error(module, "Error", PyExc_RuntimeError);
  const nb::exception<InvalidInput> invalid(module, "InvalidInput",
                                            nb::make_tuple(error, nb::handle(PyExc_ValueError)));
  const nb::exception<OutOfMemory> exhausted(module, "OutOfMemory",
                                             nb::make_tuple(error, nb::handle(PyExc_MemoryError)));
}

void define_context(nb::module_& module) {
  const auto open = [](ArrayContext* self, std::string arch, std::optional<unsigned> device,
                       std::string database, std::string cache, bool shipped_plans,
                       std::function<void(const std::string&)> warn, std::string templates) {
    const ContextOptions options{std::move(arch),     device,        std::move(database),
                                 std::move(cache),    shipped_plans, std::move(warn),
                                 std::move(templates)};
    new (self) ArrayContext{std::make_shared<SharedContext>(options)};
  };
  const auto plan = [](const ArrayContext& self, const FlagValues& flags,
                       const std::string& schedule) {
    const std::vector<Problem> problems = problems_from(flags);
    if (problems.size() != 1) fail("a plan has one size, not a range");
    return ArrayPlan(self.shared, problems[0], schedule);
  };
  const nb::call_guard<nb::gil_scoped_release> unlocked;
  nb::class_<ArrayContext>(module, "Context")
      .def("__init__", open, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg())
      .def_prop_ro("arch", [](const ArrayContext& self) { return self.shared->context.arch(); })
      .def("plan", plan, unlocked);
}

void define_plan(nb::module_& module) {
  nb::class_<ArrayPlan>(module, "Plan")
      .def_prop_ro("schedule", [](const ArrayPlan& self) { return self.plan().schedule(); })
      .def_prop_ro("source", [](const ArrayPlan& self) { return name_of(self.plan().source()); })
      .def_prop_ro("reason", [](const ArrayPlan& self) { return self.plan().reason(); })
      .def("output_shape",
           [](const ArrayPlan& self, std::vector<u64> shape) {
             return output_shape(std::move(shape), self.plan().dimensions());
           })
      .def("execute", &ArrayPlan::execute, nb::arg().noconvert(), nb::arg().noconvert().none(),
           nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace
}  // namespace nttforge

NB_MODULE(_core, module) {       // NOLINT(performance-unnecessary-value-param)
  nb::set_leak_warnings(false);  // they would be printed in someone else's process
  module.attr("__version__") = NTTFORGE_VERSION;
  module.def("ntt_primes", &nttforge::ntt_primes, nb::arg("bits"), nb::arg("count"),
             nb::arg("log_n"),
             "The `count` largest primes below 2^bits that are 1 mod 2n, smallest first.");
  nttforge::define_errors(module);
  nttforge::define_plan(module);
  nttforge::define_context(module);
}
