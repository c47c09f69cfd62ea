#include "tools/explain/launch_totals.hpp"

#include "generator/search/traffic.hpp"

namespace nttforge {
namespace {

// Of the data between two legs, even if it fits the cache. Four kernels on an H100 gave 0.07-0.23.
constexpr double written_back_share = 0.15;

/// The trips to or from memory that the data between two legs makes.
double trips_between_legs(const Target& target, double live_bytes) {
  const double room = 1e6 * std::max(target.waiting_megabytes, target.kept_megabytes);
  return std::clamp(2 * (live_bytes / room - 1), written_back_share, 2.0);
}

}  // namespace

LaunchTotals LaunchTotals::of(const Transform& transform, const Target& target, const Pass& pass) {
  const Extent& extent = transform.extent;
  const Tile& tile = pass.first().tile;
  const u64 tiles = pass.tiles(extent.batch) * pass.planes(transform.shape, extent);
  const Work work = Work::of(transform, target, pass);
  const Traffic traffic = Traffic::of(transform, target, pass, work);

  const bool tables_stay = double(pass.table_bytes) < target.cache_megabytes * 1e6 / 2;
  const u64 table_reads = tables_stay ? 1 : ceil_div(extent.batch, pow2(tile.strand_bits));
  double bytes =
      traffic.read + traffic.written + double(pass.table_bytes * extent.limbs * table_reads);
  u64 parts = 1;
  if (pass.has_two_legs()) {
    const double live_share =
        std::min(1.0, double(pass.tiles_between_legs(extent.batch)) / double(tiles));
    bytes += traffic.written * trips_between_legs(target, live_share * traffic.written);
    parts = pass.launches(extent);
  }
  const u64 tile_waves =
      tiles * ceil_div(pass.schedule.threads, target.wave_size(pass.schedule.wave)) / parts;
  const u64 blocks_per_tile = pass.schedule.slab > 0 ? 2 : 1;
  return {.launches = parts * (pass.takes_each_operand(transform.shape) ? 2 : 1),
          .waves = blocks_per_tile * tile_waves >> tile.loop_bits,
          .dram_bytes = u64(bytes) / parts,
          .lds_wavefronts = u64(double(tile_waves) * work.lds_wavefronts),
          .lds_conflicts = u64(double(tile_waves) * work.lds_conflicts),
          .text_runs = double(tile_waves) * work.executed_share};
}

}  // namespace nttforge
