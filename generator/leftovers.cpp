#include "generator/leftovers.hpp"

#include <condition_variable>

namespace nttforge {
namespace {

constexpr std::chrono::seconds patience_for_steps{10};

struct Registry {
  std::mutex mutex;
  std::condition_variable step_ended;
  std::list<std::function<void()>> removals;
  unsigned steps = 0;
  bool ending = false;

  void stop_here_if_ending(std::unique_lock<std::mutex>& lock) {
    step_ended.wait(lock, [&] { return !ending; });
  }
};

/// Never destroyed, since threads may still be stopped in it at exit.
Registry& registry() {
  static auto* const all = new Registry;
  return *all;
}

thread_local unsigned nested_steps = 0;

}  // namespace

Leftover::Leftover(std::function<void()> remove) {
  const std::lock_guard lock(registry().mutex);
  place_ = registry().removals.insert(registry().removals.begin(), std::move(remove));
}

Leftover::~Leftover() {
  const Unbroken step;
  (*place_)();
  const std::lock_guard lock(registry().mutex);
  registry().removals.erase(place_);
}

Unbroken::Unbroken() {
  if (nested_steps++ > 0) return;
  std::unique_lock lock(registry().mutex);
  registry().stop_here_if_ending(lock);
  ++registry().steps;
}

Unbroken::~Unbroken() {
  if (--nested_steps > 0) return;
  std::unique_lock lock(registry().mutex);
  --registry().steps;
  registry().step_ended.notify_all();
  registry().stop_here_if_ending(lock);
}

void remove_leftovers() {
  std::unique_lock lock(registry().mutex);
  registry().ending = true;
  registry().step_ended.wait_for(lock, patience_for_steps, [] { return registry().steps == 0; });
  for (const auto& remove : registry().removals) remove();
}

}  // namespace nttforge
