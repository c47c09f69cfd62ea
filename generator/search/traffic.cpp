#include "generator/search/traffic.hpp"

#include <cmath>

namespace nttforge {
namespace {

double missed_share(double live_bytes, double room) {
  return room == 0 ? 1 : std::clamp(live_bytes / room - 1, 0.0, 1.0);
}

double cache_cost(const Costs& costs, const Runs& runs) {
  const double partial = runs.stores ? std::max(0.0, sector_bytes / runs.in_wave - 1) : 0;
  return 1 + costs.cache_run_cost / std::min<double>(runs.in_wave, cache_line_bytes) +
         partial * costs.partial_cost + (runs.unaligned ? costs.unaligned_cost : 0);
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
  const Costs& costs = target.costs;
  return std::max(
      {1.0, 1 + costs.run_cost / run_bytes - costs.run_cost / 512, target.line_bytes / run_bytes});
}

Traffic Traffic::of(const Transform& transform, const Target& target, const Pass& pass,
                    const Work& work) {
  const Shape& shape = transform.shape;
  const Costs& costs = target.costs;
  const Extent& extent = transform.extent;
  const Tile& tile = pass.first().tile;
  const auto tiles = double(pass.tiles(extent.batch)) * double(pass.planes(shape, extent));
  const double tile_bytes =
      double(pass.schedule.threads) * pass.schedule.elements * shape.words.bytes;
  Traffic traffic;
  traffic.written = tiles * tile_bytes;
  traffic.read = traffic.written * (pass.first().joins ? 2 : 1) /
                 (tile.extends ? std::exp2(shape.log_blowup) : 1);

  const double cache_bytes = target.cache_megabytes * 1e6;
  const double kept_bytes = target.kept_megabytes * 1e6;
  const double between_passes =
      missed_share(traffic.written, kept_bytes * (pass.schedule.evict ? costs.evicting_gain : 1));
  double between_legs = 1;
  if (pass.has_two_legs() && !splits_sectors(pass, work)) {
    const double live_tiles = std::min(tiles, double(pass.tiles_between_legs(extent.batch)));
    const double slab_bytes = target.slab_megabytes > 0 ? target.slab_megabytes * 1e6 : kept_bytes;
    between_legs = missed_share(
        live_tiles * tile_bytes,
        pass.waits() ? costs.waiting_room * target.waiting_megabytes * 1e6 : slab_bytes);
  }
  for (const Runs& runs : work.accesses) {
    const bool is_callers = runs.stores ? pass.legs.back().is_last : tile.is_first();
    const double at_an_end = is_callers ? 1 : between_passes;
    // What the cosets have in common is read from memory once.
    const bool is_shared = tile.extends && !runs.stores && !runs.between_legs;
    traffic.memory += traffic.written / (is_shared ? std::exp2(shape.log_blowup) : 1) *
                      (runs.between_legs ? between_legs : at_an_end) *
                      memory_cost(target, runs.in_tile);
    traffic.cache += traffic.written * runs.share * cache_cost(costs, runs);
  }

  const double table_uses = double(pass.table_bytes) > cache_bytes * costs.table_room
                                ? std::ceil(double(extent.batch) / std::exp2(tile.strand_bits))
                                : 1;
  traffic.memory += costs.table_miss_cost * double(pass.table_bytes) * extent.limbs * table_uses;
  traffic.cache += costs.table_hit_cost * tiles * work.block_table_bytes;
  return traffic;
}

}  // namespace nttforge
