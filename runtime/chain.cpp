#include "runtime/chain.hpp"

namespace nttforge {

ChainCounters::ChainCounters(const Engine& engine, const std::vector<Pass>& passes)
    : device_(*engine.device()) {
  if (std::ranges::none_of(passes, &Pass::is_chained)) return;
  memory_ = Buffer(engine.device(), set_count * chain_counters * sizeof(u32));
  device_.fill(engine.setup_stream(), memory_.data(), 0, memory_.size());
  device_.synchronize(engine.setup_stream());
}

void* ChainCounters::claim(Stream stream, const void* output) const {
  if (bytes() == 0) return nullptr;
  // A graph may be replayed anywhere, but never beside other work on the same output.
  const bool ordered = device_.orders_work(stream);
  const std::pair owner{ordered, ordered ? stream : output};
  const std::lock_guard lock(mutex_);
  if (!owners_.contains(owner) && owners_.size() == set_count) return nullptr;
  const u64 set = owners_.emplace(owner, owners_.size()).first->second;
  return static_cast<u32*>(memory_.data()) + set * chain_counters;
}

void launch_chain(const Function& function, const Pass& pass, Stream stream,
                  PassArguments& arguments, void* counters) {
  const u64 total = u64{arguments.limb_tiles} * arguments.limb_count;
  const u64 chunk = pass.chunk_tiles(arguments.batch);
  const u64 most = counters != nullptr ? chain_counters * chunk : total;
  for (u64 first = 0; first < total; first += most) {
    const auto tiles = u32(std::min(most, total - first));
    const auto launch = [&](u32 blocks, std::array<u32, 2> delay) {
      arguments.chain = {counters, u32(first), tiles, u32(chunk), delay};
      function.launch(stream, {blocks}, &arguments);
    };
    if (counters != nullptr) {
      const auto delay = u32(std::min<u64>(chunk + pass.schedule.lag, tiles));
      launch(tiles + delay, {0, delay});
    } else {
      launch(tiles, {0, tiles});
      launch(tiles, {tiles, 0});
    }
  }
}

}  // namespace nttforge
