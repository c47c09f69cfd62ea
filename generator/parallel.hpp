#pragma once

#include <atomic>
#include <future>
#include <thread>

#include "generator/support.hpp"

namespace nttforge {

inline thread_local bool in_parallel_loop = false;

/// Calls work(first, end) on pieces of [0, count) of at most `grain`, on every core. Nested calls
/// stay on their thread. `work` must not throw.
template <class Work>
void parallel_for(u64 count, u64 grain, const Work& work) {
  const u64 pieces = ceil_div(count, grain);
  const u64 workers = in_parallel_loop || pieces < 2 ? 1 : std::min<u64>(pieces, usable_cores());
  std::atomic<u64> next = 0;
  const auto drain = [&] {
    for (u64 piece = next++; piece < pieces; piece = next++) {
      work(piece * grain, std::min(count, (piece + 1) * grain));
    }
  };
  if (workers <= 1) return drain();
  std::vector<std::jthread> threads;
  for (u64 i = 0; i < workers; ++i) {
    threads.emplace_back([&] {
      in_parallel_loop = true;
      drain();
    });
  }
}

/// Calls work(0) to work(count - 1) at once, the first on this thread. Throws what one of them
/// throws, when all have ended.
template <class Work>
void on_threads(u64 count, const Work& work) {
  std::vector<std::future<void>> others;
  for (u64 i = 1; i < count; ++i)
    others.push_back(std::async(std::launch::async, std::cref(work), i));
  if (count > 0) work(0);
  for (std::future<void>& other : others) other.get();
}

}  // namespace nttforge
