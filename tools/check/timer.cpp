#include "tools/check/timer.hpp"

#include <cmath>

namespace nttforge {
namespace {

constexpr double max_buffer_sets = 16;  // small problems are left in the cache
constexpr double max_calls_per_graph = 256;
constexpr u64 cache_flush_bytes = 256 << 20;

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
    calls_.push_back(
        {.in = copy_of(calls_[0].in.address, transform.input_bytes()),
         .in2 = copy_of(calls_[0].in2.address, transform.input_bytes()),
         .out = buffers_.emplace_back(bench.engine().device(), transform.output_bytes()).data()});
  }
}

Timer::Graph Timer::record(const Plan& plan, double milliseconds) {
  bench_.queue().reserve(plan);
  const double one_call = device_.time(
      bench_.stream(), 1, [] {}, [&] { bench_.queue().execute(plan, calls_[0]); })[0];
  const double wanted = std::min(std::ceil(milliseconds / one_call), max_calls_per_graph);
  // A GPU is worth timing over whole turns of the buffers; an emulator is far too slow for that.
  const bool slow = one_call > 20 * milliseconds;
  const auto calls = unsigned(slow ? 1 : ceil_div(u64(wanted), calls_.size()) * calls_.size());
  // A queue of its own gives each graph a workspace that lives just as long as it does.
  const auto queue = std::make_shared<Queue>(bench_.engine().device(), bench_.stream());
  queue->reserve(plan);
  const Action launch = device_.record(bench_.stream(), [this, queue, plan, calls] {
    for (unsigned i = 0; i < calls; ++i) queue->execute(plan, calls_[i % calls_.size()]);
  });
  return {plan, [queue, launch] { launch(); }, calls, one_call};
}

std::vector<double> Timer::steady(const Graph& graph, unsigned samples) {
  // The extra launch keeps the device busy while the first timed one is being queued.
  if (device_.info().backend != Backend::host) graph.launch();
  std::vector<double> times = device_.time(
      bench_.stream(), samples, [] {}, graph.launch);
  for (double& time : times) time /= graph.calls;
  return times;
}

std::vector<double> Timer::single(const Plan& plan, unsigned samples, bool cold) {
  const Buffer flush(bench_.engine().device(), cold ? cache_flush_bytes : 0);
  const auto call = [&] { bench_.queue().execute(plan, calls_[0]); };
  const auto evict = [&] { device_.fill(bench_.stream(), flush.data(), 0, flush.size()); };
  return device_.time(bench_.stream(), samples, cold ? Action(evict) : Action(call), call);
}

}  // namespace nttforge
