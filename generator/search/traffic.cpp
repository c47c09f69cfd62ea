#include "generator/search/traffic.hpp"

#include <cmath>

namespace nttforge {
namespace {

// Fitted with the constants of cost_model.cpp.
constexpr double run_cost = 36;          // in bytes' worth of memory time, for each run of a tile
constexpr double cache_run_cost = 5.7;   // and of cache time, for each run of a wave
constexpr double partial_cost = 1.4;     // for each further store that one sector takes
constexpr double unaligned_cost = 0.51;  // for a matrix whose rows straddle sectors

constexpr double evicting_gain = 0.25 / 0.22;  // on Target::kept_megabytes

// Shares of the cache.
constexpr double table_room = 0.091;  // a larger table is read anew for each transform
constexpr double chain_room = 0.8;    // of Target::chain_megabytes, before the first misses

// What a byte of twiddles costs, against one of data.
constexpr double table_miss_cost = 1;
constexpr double table_hit_cost = 0.062;

double missed_share(double live_bytes, double room) {
  return room == 0 ? 1 : std::clamp(live_bytes / room - 1, 0.0, 1.0);
}

double cache_cost(const Runs& runs, bool stores) {
  const double partial = stores ? std::max(0.0, sector_bytes / runs.in_wave - 1) : 0;
  return 1 + cache_run_cost / std::min<double>(runs.in_wave, cache_line_bytes) +
         partial * partial_cost + (runs.unaligned ? unaligned_cost : 0);
}

/// Whether a chunk of a matrix ends, row after row, in sectors that it shares with other chunks.
/// Those are written in part, and must be fetched from memory to be completed.
bool splits_sectors(const Pass& pass, const Work& work) {
  return work.accesses.back().unaligned && std::ranges::none_of(pass.legs, [](const Leg& leg) {
           return leg.tile.log_tile_run(leg.tile.out) > 0;
         });
}

}  // namespace

double memory_cost(const Target& target, double run_bytes) {
  return std::max({1.0, 1 + run_cost / run_bytes - run_cost / 512, target.line_bytes / run_bytes});
}

Traffic Traffic::of(const Transform& transform, const Target& target, const Pass& pass,
                    const Work& work) {
  const Shape& shape = transform.shape;
  const Extent& extent = transform.extent;
  const Tile& tile = pass.first().tile;
  const auto tiles = double(pass.tiles(extent.batch)) * extent.limbs;
  const double tile_bytes =
      double(pass.schedule.threads) * pass.schedule.elements * shape.words.bytes;
  Traffic traffic;
  traffic.written = tiles * tile_bytes;
  traffic.read = traffic.written * (pass.first().joins ? 2 : 1) /
                 (tile.extends() ? std::exp2(shape.log_blowup) : 1);

  const double cache_bytes = target.cache_megabytes * 1e6;
  const double kept_bytes = target.kept_megabytes * 1e6;
  const double between_passes =
      missed_share(traffic.written, kept_bytes * (pass.schedule.evict ? evicting_gain : 1));
  double between_legs = 1;
  if (pass.is_chained() && !splits_sectors(pass, work)) {
    const double live_tiles = std::min(tiles, double(pass.tiles_between_legs(extent.batch)));
    const double slab_bytes = target.slab_megabytes > 0 ? target.slab_megabytes * 1e6 : kept_bytes;
    between_legs =
        missed_share(live_tiles * tile_bytes,
                     pass.waits() ? chain_room * target.chain_megabytes * 1e6 : slab_bytes);
  }
  std::vector<double> missed(work.accesses.size(), between_legs);
  missed.front() = tile.is_first() ? 1 : between_passes;
  missed.back() = pass.legs.back().is_last ? 1 : between_passes;
  for (std::size_t i = 0; i < missed.size(); ++i) {
    const double bytes = i == 0 ? traffic.read : traffic.written;
    traffic.memory += bytes * missed[i] * memory_cost(target, work.accesses[i].in_tile);
    traffic.cache += std::max(bytes, traffic.written) * cache_cost(work.accesses[i], i % 2 == 1);
  }

  const double table_uses = double(pass.table_bytes) > cache_bytes * table_room
                                ? std::ceil(double(extent.batch) / std::exp2(tile.line_bits))
                                : 1;
  traffic.memory += table_miss_cost * double(pass.table_bytes) * extent.limbs * table_uses;
  traffic.cache += table_hit_cost * tiles * work.block_table_bytes;
  return traffic;
}

}  // namespace nttforge
