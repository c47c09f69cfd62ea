// primbench's way to take samples: a temperature window, batches, and a target for their noise.
#pragma once

#include "tools/bench/thermometer.hpp"
#include "tools/check/timer.hpp"

namespace nttforge {

/// The members have the names of primbench's flags.
struct Method {
  double min_gpu_ms_per_batch = 10;
  double min_secs = 1;
  double noise_timeout_secs = 10;
  double batch_window_size = 10;
  double noise_tolerance_percent = 1;
  double min_gpu_temp = 50;
  double max_gpu_temp = 60;
  double max_warming_secs = 5;
  double max_cooling_secs = 30;
};

struct MethodSetting {
  const char* name;
  double Method::*member;
  double least;
  double most;
  const char* help;
};

inline constexpr std::array<MethodSetting, 9> method_settings{{
    {"min-gpu-ms-per-batch", &Method::min_gpu_ms_per_batch, 0, 1e4,
     "Double a batch's calls until it takes this long"},
    {"min-secs", &Method::min_secs, 0, 3600, "Time each problem for at least this long"},
    {"noise-timeout-secs", &Method::noise_timeout_secs, 0, 3600,
     "Give up on the noise target after this long"},
    {"batch-window-size", &Method::batch_window_size, 2, 1000,
     "Judge noise and time by this many last batches"},
    {"noise-tolerance-percent", &Method::noise_tolerance_percent, 0, 100,
     "The target for their standard deviation over their mean"},
    {"min-gpu-temp", &Method::min_gpu_temp, 0, 150,
     "First warm the card to this many degrees Celsius"},
    {"max-gpu-temp", &Method::max_gpu_temp, 0, 150, "Or let it cool to this many"},
    {"max-warming-secs", &Method::max_warming_secs, 0, 3600,
     "Go on after this long, however cold the card is"},
    {"max-cooling-secs", &Method::max_cooling_secs, 0, 3600,
     "Go on after this long, however hot it is"},
}};

struct Timing {
  Samples samples;
  double noise = 0;
  bool noise_timeout = false;
  unsigned calls_per_batch = 1;
  unsigned batches = 0;
  double gpu_ms = 0;  ///< Of all batches.
};

/// Times so many calls, and gives the milliseconds of each.
using TimeCalls = std::function<std::vector<double>(unsigned calls)>;

/// `samples` are the calls of the last window of batches.
Timing time_in_batches(const Method& method, const TimeCalls& time_calls);

/// Runs `heat`, or waits, until the card is in its window. False if the time for that ran out.
bool reach_temperature(const Method& method, const Thermometer& thermometer, const Action& heat);

}  // namespace nttforge
