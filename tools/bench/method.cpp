#include "tools/bench/method.hpp"

#include <chrono>
#include <cmath>
#include <deque>
#include <numeric>
#include <thread>

namespace nttforge {
namespace {

constexpr unsigned max_calls_per_batch = 1 << 16;

class Stopwatch {
 public:
  double seconds() const {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

double sum_of(const std::vector<double>& values) {
  return std::accumulate(values.begin(), values.end(), 0.0);
}

/// The sample standard deviation of the batches' times, over their mean.
double variation(const std::deque<std::vector<double>>& batches) {
  if (batches.size() < 2) return 0;
  const auto count = double(batches.size());
  double mean = 0;
  for (const auto& batch : batches) mean += sum_of(batch) / count;
  double squares = 0;
  for (const auto& batch : batches) squares += std::pow(sum_of(batch) - mean, 2);
  return std::sqrt(squares / (count - 1)) / mean;
}

}  // namespace

Timing time_in_batches(const Method& method, const TimeCalls& time_calls) {
  Timing timing;
  time_calls(1);  // the first call pays for loading code and tables
  while (sum_of(time_calls(timing.calls_per_batch)) < method.min_gpu_ms_per_batch &&
         timing.calls_per_batch < max_calls_per_batch) {
    timing.calls_per_batch *= 2;
  }

  const Stopwatch watch;
  std::deque<std::vector<double>> window;
  for (bool settled = false; !settled && !timing.noise_timeout; ++timing.batches) {
    timing.gpu_ms += sum_of(window.emplace_back(time_calls(timing.calls_per_batch)));
    if (double(window.size()) > method.batch_window_size) window.pop_front();
    timing.noise = variation(window);
    const bool long_enough = watch.seconds() >= method.min_secs;
    settled = long_enough && double(window.size()) + 1 > method.batch_window_size &&
              100 * timing.noise < method.noise_tolerance_percent;
    timing.noise_timeout = !settled && long_enough && watch.seconds() >= method.noise_timeout_secs;
  }
  for (const auto& batch : window) timing.samples.add(batch);
  return timing;
}

bool reach_temperature(const Method& method, const Thermometer& thermometer, const Action& heat) {
  for (const Stopwatch watch; thermometer().value_or(method.min_gpu_temp) < method.min_gpu_temp;
       heat()) {
    if (watch.seconds() >= method.max_warming_secs) return false;
  }
  for (const Stopwatch watch; thermometer().value_or(method.max_gpu_temp) > method.max_gpu_temp;) {
    if (watch.seconds() >= method.max_cooling_secs) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace nttforge
