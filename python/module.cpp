// nttforge._core: the C++ interface on DLPack arrays. nttforge/__init__.py is what users see.
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "generator/problem/flags.hpp"
#include "python/array_layout.hpp"
#include "python/array_plan.hpp"
#include "python/long_calls.hpp"

namespace nb = nanobind;

namespace nttforge {
namespace {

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
  const auto open = [](ArrayContext* self, std::string arch,
                       const std::optional<std::string>& device, std::string database,
                       std::string cache, bool shipped_plans,
                       std::function<void(const std::string&)> warn, std::string templates) {
    std::optional<unsigned> index;
    if (device) index = unsigned(parse_count(*device, "`device`", 1024));
    const ContextOptions options{std::move(arch),     index,         std::move(database),
                                 std::move(cache),    shipped_plans, std::move(warn),
                                 std::move(templates)};
    new (self) ArrayContext{std::make_shared<SharedContext>(options)};
  };
  const auto plans = [](const ArrayContext& self,
                        const std::vector<std::pair<FlagValues, std::string>>& given) {
    std::vector<std::pair<Problem, std::string>> wanted;
    for (const auto& [flags, schedule] : given) {
      const std::vector<Problem> problems = problems_from(flags);
      if (problems.size() != 1) fail("a plan has one size, not a range");
      wanted.emplace_back(problems[0], schedule);
    }
    return ArrayPlan::of(self.shared, wanted);
  };
  const auto pinned = [](const ArrayContext& self, u64 bytes) {
    self.shared->check_process();
    auto buffer = std::make_unique<Buffer>(self.shared->context.allocate_pinned(bytes));
    void* const data = buffer->data();
    const nb::capsule owner(buffer.release(),
                            [](void* own) noexcept { delete static_cast<Buffer*>(own); });
    return nb::ndarray<nb::numpy, std::uint8_t>(data, {bytes}, owner);
  };
  nb::class_<ArrayContext>(module, "Context")
      .def("__init__", open, nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg(),
           nb::arg(), nb::arg())
      .def_prop_ro("arch", [](const ArrayContext& self) { return self.shared->context.arch(); })
      .def("plans", plans)
      .def("pinned", pinned);
}

void define_plan(nb::module_& module) {
  nb::class_<ArrayPlan>(module, "Plan")
      .def_prop_ro("schedule", [](const ArrayPlan& self) { return self.plan().schedule(); })
      .def_prop_ro("source", [](const ArrayPlan& self) { return name_of(self.plan().source()); })
      .def_prop_ro("reason", [](const ArrayPlan& self) { return self.plan().reason(); })
      .def_prop_ro("word_bits",
                   [](const ArrayPlan& self) { return 8 * self.plan().dimensions().word_bytes; })
      .def_prop_ro("fills_words", &ArrayPlan::fills_words)
      .def("output_shape",
           [](const ArrayPlan& self, std::vector<u64> shape) {
             return output_shape(std::move(shape), self.plan().dimensions());
           })
      .def(
          "execute",
          [](const ArrayPlan& self, nb::handle first, nb::handle second, nb::handle out,
             nb::handle limbs, nb::handle shift, std::uintptr_t stream,
             const nb::callable& allocate, nb::handle like) {
            self.execute(first, second, out, limbs, shift, {stream, allocate, like});
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(),
          nb::arg(), nb::arg())
      .def(
          "execute_items",
          [](const ArrayPlan& self, const nb::list& items, nb::handle shift, std::uintptr_t stream,
             const nb::callable& allocate, nb::handle like) {
            self.execute_items(items, shift, {stream, allocate, like});
          },
          nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
}

}  // namespace
}  // namespace nttforge

NB_MODULE(_core, module) {       // NOLINT(performance-unnecessary-value-param)
  nb::set_leak_warnings(false);  // they would be printed in someone else's process
  module.attr("__version__") = NTTFORGE_VERSION;
  module.def("ntt_primes", &nttforge::ntt_primes, nb::arg("bits"), nb::arg("count"),
             nb::arg("log_n"),
             "The `count` largest primes below 2^bits that are 1 mod 2n, smallest first.");
  nttforge::make_forks_wait();
  nttforge::define_errors(module);
  nttforge::define_plan(module);
  nttforge::define_context(module);
}
