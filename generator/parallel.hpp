#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "generator/support.hpp"

namespace nttforge {

inline thread_local bool in_parallel_loop = false;

/// Long work on this thread, and on those that it starts below, ends soon after this is set.
inline thread_local const std::atomic<bool>* interruption = nullptr;

/// No Error, so that nothing takes it for a failure to work around.
struct Interrupted : std::exception {};

inline bool is_interrupted() { return interruption != nullptr && *interruption; }

inline void stop_if_interrupted() {
  if (is_interrupted()) throw Interrupted();
}

/// Calls work(first, end) on ranges of [0, count) of at most `grain`, on every core. Nested calls
/// stay on their thread. `work` must not throw.
template <class Work>
void parallel_for(u64 count, u64 grain, const Work& work) {
  const u64 ranges = ceil_div(count, grain);
  const u64 workers = in_parallel_loop || ranges < 2 ? 1 : std::min<u64>(ranges, usable_cores());
  std::atomic<u64> next = 0;
  const auto drain = [&] {
    // A range that is taken is always done, since later ones may wait for it.
    for (u64 range = 0; !is_interrupted() && (range = next++) < ranges;)
      work(range * grain, std::min(count, (range + 1) * grain));
  };
  if (workers <= 1) drain();
  std::vector<std::jthread> threads;
  for (u64 i = 0; workers > 1 && i < workers; ++i) {
    threads.emplace_back([&, inherited = interruption] {
      in_parallel_loop = true;
      interruption = inherited;
      drain();
    });
  }
  threads.clear();
  if (!in_parallel_loop) stop_if_interrupted();
}

/// Calls work(0) to work(count - 1) on a thread each, up to 64 at once, the first on this one.
/// Throws what one of them throws, when all have ended.
template <class Work>
void on_threads(u64 count, const Work& work) {
  constexpr u64 most = 64;
  const auto run = [&, inherited = interruption](u64 first) {
    interruption = inherited;
    for (u64 i = first; i < count; i += most) work(i);
  };
  std::vector<std::future<void>> others;
  for (u64 i = 1; i < std::min(count, most); ++i)
    others.push_back(std::async(std::launch::async, run, i));
  run(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace nttforge
