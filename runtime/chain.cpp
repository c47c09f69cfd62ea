#include "runtime/chain.hpp"

namespace nttforge {

void launch_chain(const Function& function, const Pass& pass, Stream stream,
                  PassArguments& arguments, void* counters) {
  const u64 total = u64{arguments.limb_tiles} * arguments.limb_count;
  const u64 chunk = pass.chunk_tiles(arguments.batch);
  const u64 most = chain_counters * chunk;
  for (u64 first = 0; first < total; first += most) {
    const auto tiles = u32(std::min(most, total - first));
    const auto delay = u32(std::min<u64>(chunk + pass.schedule.lag, tiles));
    arguments.chain = {counters, u32(first), tiles, u32(chunk), {0, delay}};
    function.launch(stream, {tiles + delay}, &arguments);
  }
}

}  // namespace nttforge
