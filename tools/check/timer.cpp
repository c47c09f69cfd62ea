#include "tools/check/timer.hpp"

#include <atomic>
#include <cmath>

#include "runtime/launcher.hpp"

namespace nttforge {
namespace {

constexpr double max_buffer_sets = 16;  // small problems are left in the cache
constexpr double max_calls_per_graph = 256;
constexpr u64 cache_flush_bytes = 256 << 20;
constexpr unsigned samples_per_pass = 5;

}  // namespace

double Samples::percentile(unsigned percent) const {
  std::vector<double> sorted = values_;
  std::ranges::sort(sorted);
  return sorted.at(ceil_div(sorted.size() * percent, 100) - 1);
}

double Samples::noise() const {
  return size() < 2 ? 0 : (percentile(75) - percentile(25)) / median();
}

Timer::Timer(Workbench& bench)
    : bench_(bench), device_(*bench.engine().device()), calls_{bench.call()} {
  const Transform& transform = bench.transform();
  const auto copy_of = [&](const void* original, u64 bytes) -> void* {
    if (original == nullptr) return nullptr;
    void* const copy = buffers_.emplace_back(bench.engine().device(), bytes).data();
    device_.copy(bench.stream(), Device::Direction::within, copy, original, bytes);
    return copy;
  };
  const auto bytes = double(transform.input_bytes() + transform.output_bytes());
  const double sets =
      std::min(std::ceil(2.2e6 * bench.engine().target().cache_megabytes / bytes), max_buffer_sets);
  while (double(calls_.size()) < sets && device_.info().backend != Backend::host) {
    calls_.push_back(bench.call_on(
        copy_of(bench.input(), transform.input_bytes()),
        copy_of(bench.second_input(), transform.second_input_bytes()),
        buffers_.emplace_back(bench.engine().device(), transform.output_bytes()).data()));
  }
}

Timer::Graph Timer::record(const Plan& plan, double milliseconds) {
  bench_.queue().reserve(plan, calls_[0]);
  const double one_call = device_.time(
      bench_.stream(), 1, {.work = [&] { bench_.queue().execute(plan, calls_[0]); }})[0];
  const double wanted = std::min(std::ceil(milliseconds / one_call), max_calls_per_graph);
  // A GPU is worth timing over whole turns of the buffers; an emulator is far too slow for that.
  const bool slow = one_call > 20 * milliseconds;
  const auto calls = unsigned(slow ? 1 : ceil_div(u64(wanted), calls_.size()) * calls_.size());
  const GraphLauncher replay = device_.record(bench_.stream(), [this, plan, calls] {
    for (unsigned i = 0; i < calls; ++i) bench_.queue().execute(plan, calls_[i % calls_.size()]);
  });
  return {[this, plan, replay] { replay(bench_.stream()); }, calls, one_call};
}

std::vector<double> Timer::steady(const Graph& graph, unsigned samples) {
  // The extra launch keeps the device busy while the first timed one is being queued.
  if (device_.info().backend != Backend::host) graph.launch();
  std::vector<double> times = device_.time(bench_.stream(), samples, {.work = graph.launch});
  for (double& time : times) time /= graph.calls;
  return times;
}

std::vector<double> Timer::held(unsigned samples, bool cold, const Action& before,
                                const Action& work) {
  Engine& engine = bench_.engine();
  if (cold && flush_.size() == 0) flush_ = Buffer(engine.device(), cache_flush_bytes);
  if (!hold_) {
    hold_ = engine.load({hold_kernel(engine.target())})[0];
    released_ = device_.allocate_pinned(sizeof(u32));
  }
  const std::atomic_ref released(*static_cast<u32*>(released_.get()));
  released = ticket_;
  const auto prepare = [&] {
    if (cold) device_.fill(bench_.stream(), flush_.data(), 0, flush_.size());
    const HoldArguments arguments{static_cast<u32*>(released_.get()), ++ticket_};
    hold_->launch(bench_.stream(), {}, &arguments);
    before();
  };
  return device_.time(bench_.stream(), samples, {prepare, work, [&] { released = ticket_; }});
}

std::vector<double> Timer::single(const Plan& plan, unsigned samples, bool cold) {
  return held(
      samples, cold, [] {}, [&] { bench_.queue().execute(plan, calls_[0]); });
}

std::vector<double> Timer::passes(const LoadedPlan& plan, bool cold) {
  const CheckedCall call = plan.check(calls_[0], Memory::device).value();
  PendingWork::Entry entry(plan.pending_work(), bench_.stream(), device_.identify(bench_.stream()));
  const Buffer workspace(bench_.engine().device(), call.workspace_bytes());
  const Scratch scratch{workspace.data(), entry.counters()};
  const auto launcher = [&](std::size_t first, std::size_t count) {
    return [&, steps = std::span(call.route.launches).subspan(first, count)] {
      launch(plan, call, steps, bench_.stream(), scratch);
    };
  };
  std::vector<double> times(plan.passes().size());
  for (std::size_t step = 0; step < call.route.launches.size(); ++step) {
    Samples samples;
    samples.add(held(samples_per_pass, cold, launcher(0, step), launcher(step, 1)));
    times[call.route.launches[step].pass] += samples.median();
  }
  return times;
}

}  // namespace nttforge
