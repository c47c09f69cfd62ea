#include "python/long_calls.hpp"

#include <nanobind/nanobind.h>

#include "generator/parallel.hpp"

namespace nb = nanobind;

namespace nttforge {
namespace {

using namespace std::chrono_literals;

// The GIL guards these.
unsigned running_calls = 0;
unsigned waiting_forks = 0;
unsigned forks_above = 0;

/// A signal handler or a logger may call or fork from within a call, and must not wait for that.
thread_local unsigned enclosing_calls = 0;

void let_others_run() {
  const nb::gil_scoped_release unlocked;
  std::this_thread::sleep_for(1ms);
}

class RunningCall {
 public:
  RunningCall() {
    while (waiting_forks > 0 && enclosing_calls == 0) let_others_run();
    ++running_calls;
    ++enclosing_calls;
  }
  RunningCall(const RunningCall&) = delete;
  ~RunningCall() {
    --running_calls;
    --enclosing_calls;
  }
};

bool ends_soon(const std::future<void>& work) {
  const nb::gil_scoped_release unlocked;
  return work.wait_for(50ms) == std::future_status::ready;
}

}  // namespace

void run_without_gil(const std::function<void()>& work, bool may_be_long) {
  const RunningCall running;
  if (!may_be_long) {
    const nb::gil_scoped_release unlocked;
    return work();
  }
  std::atomic<bool> interrupted = false;
  std::future<void> result = std::async(std::launch::async, [&] {
    enclosing_calls = 1;
    interruption = &interrupted;
    work();
  });
  while (!ends_soon(result)) {
    if (PyErr_CheckSignals() == 0) continue;
    interrupted = true;
    while (!ends_soon(result)) continue;
    throw nb::python_error();
  }
  result.get();
}

void make_forks_wait() {
  const auto before = [] {
    ++waiting_forks;
    while (running_calls > enclosing_calls) let_others_run();
  };
  const auto in_child = [] {
    waiting_forks = 0;
    ++forks_above;
  };
  nb::module_::import_("os").attr("register_at_fork")(
      nb::arg("before") = nb::cpp_function(before),
      nb::arg("after_in_parent") = nb::cpp_function([] { --waiting_forks; }),
      nb::arg("after_in_child") = nb::cpp_function(in_child));
}

unsigned fork_depth() { return forks_above; }

}  // namespace nttforge
