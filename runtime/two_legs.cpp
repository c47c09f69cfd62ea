#include "runtime/two_legs.hpp"

namespace nttforge {

void launch_two_legs(const Function& function, const Pass& pass, Stream stream,
                     PassArguments& arguments, void* counters) {
  const u64 total = u64{arguments.limb_tiles} * arguments.limb_count;
  const u64 chunk = pass.chunk_tiles(arguments.batch);
  const u64 most = pass.launch_tiles(arguments.batch);
  for (u64 first = 0; first < total; first += most) {
    const auto tiles = u32(std::min(most, total - first));
    const auto launch = [&](u32 blocks, u32 first_delay, u32 second_delay) {
      arguments.legs = {
          static_cast<u32*>(counters), u32(first), tiles, u32(chunk), {first_delay, second_delay}};
      function.launch(stream, {blocks}, &arguments);
    };
    if (pass.waits()) {
      const auto delay = u32(std::min<u64>(chunk + pass.schedule.lag, tiles));
      launch(tiles + delay, 0, delay);
    } else {
      launch(tiles, 0, tiles);  // a delay of all the tiles keeps the other leg out
      launch(tiles, tiles, 0);
    }
  }
}

}  // namespace nttforge
