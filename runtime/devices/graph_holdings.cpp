#include "runtime/devices/graph_holdings.hpp"

#include <atomic>
#include <map>
#include <mutex>

namespace nttforge {
namespace {

struct Uncollected {
  std::mutex mutex;
  std::multimap<u64, std::shared_ptr<void>> by_context;
  std::atomic<bool> any = false;
};

/// Never destroyed: a driver may end its graphs, or be gone, while the process exits.
Uncollected& uncollected() {
  static auto* const all = new Uncollected;
  return *all;
}

}  // namespace

void GraphHolding::let_go(void* holding) {
  const std::unique_ptr<GraphHolding> ended(static_cast<GraphHolding*>(holding));
  Uncollected& all = uncollected();
  const std::lock_guard lock(all.mutex);
  all.by_context.emplace(ended->context, std::move(ended->owned));
  all.any = true;
}

void GraphHolding::collect(u64 context) {
  Uncollected& all = uncollected();
  if (!all.any) return;
  decltype(all.by_context) taken;  // freed after the lock, since freeing calls the driver
  const std::lock_guard lock(all.mutex);
  while (auto node = all.by_context.extract(context)) taken.insert(std::move(node));
  all.any = !all.by_context.empty();
}

}  // namespace nttforge
