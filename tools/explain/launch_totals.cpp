#include "tools/explain/launch_totals.hpp"

#include "generator/search/traffic.hpp"

namespace nttforge {
namespace {

constexpr unsigned widest_lds_access = 16;

// Of the data between two legs, even if it fits the cache. Four kernels on an H100 gave 0.07-0.23.
constexpr double written_back_share = 0.15;

/// Compilers merge the accesses of registers that lie side by side, if they are always aligned.
/// Gives the layout in units of two elements if so.
std::optional<LdsLayout> paired(LdsLayout layout, const Placement& placement) {
  const auto lowest = std::ranges::find_if(placement.registers, [&](Slot slot) {
    return layout.terms.at(slot).weight == 1 && layout.terms.at(slot).flip == 0;
  });
  if (lowest == placement.registers.end()) return std::nullopt;
  layout.terms.at(*lowest) = {};
  for (auto& [slot, term] : layout.terms) {
    if ((term.weight | term.flip) % 2 != 0) return std::nullopt;
    term = {term.weight / 2, term.flip / 2};
  }
  return layout;
}

/// Adds the puts or the gets of one exchange, in which a thread moves `thread_bytes`.
void add_lds_accesses(LdsUse& use, const WordClass& words, const Target& target, const Leg& leg,
                      const Placement& placement, unsigned thread_bytes) {
  LdsLayout layout = leg.lds;
  unsigned access_bytes = std::min(words.bytes, widest_lds_access);
  for (; access_bytes < widest_lds_access; access_bytes *= 2) {
    const auto wider = paired(layout, placement);
    if (!wider) break;
    layout = *wider;
  }
  const unsigned lane_bits = std::min(leg.tile.lane_bits, unsigned(placement.threads.size()));
  layout.bank_bits = std::min(floor_log2(4 * target.lds_banks / access_bytes), leg.tile.lane_bits);
  const unsigned degree = layout.conflict_degree(placement);
  const unsigned instructions = thread_bytes / access_bytes;
  const unsigned ideal = instructions << (lane_bits - std::min(lane_bits, layout.bank_bits));
  use.instructions += instructions;
  use.wavefronts += ideal * degree;
  use.conflicts += ideal * (degree - 1);
  use.worst_degree = std::max(use.worst_degree, degree);
}

/// The trips to or from memory that the data between two legs makes.
double trips_between_legs(const Target& target, double live_bytes) {
  const double room = 1e6 * std::max(target.chain_megabytes, target.kept_megabytes);
  return std::clamp(2 * (live_bytes / room - 1), written_back_share, 2.0);
}

}  // namespace

LdsUse LdsUse::of(const WordClass& words, const Target& target, const Pass& pass) {
  LdsUse use;
  for (const Leg& leg : pass.legs) {
    const std::vector<Phase>& phases = leg.tile.phases;
    for (std::size_t i = 1; i < phases.size(); ++i) {
      const auto runs = unsigned(leg.repeats(i) * double(pow2(leg.tile.loop_bits)));
      if (phases[i].placement == phases[i - 1].placement) continue;
      use.exchanges += runs;
      for (const std::size_t side : {i - 1, i}) {
        add_lds_accesses(use, words, target, leg, phases[side].placement,
                         runs * pass.schedule.elements * words.bytes);
      }
    }
  }
  return use;
}

LaunchTotals LaunchTotals::of(const Transform& transform, const Target& target, const Pass& pass) {
  const Extent& extent = transform.extent;
  const Tile& tile = pass.first().tile;
  const u64 tiles = pass.tiles(extent.batch) * extent.limbs;
  const Work work = Work::of(transform, pass);
  const Traffic traffic = Traffic::of(transform, target, pass, work);

  const bool tables_stay = double(pass.table_bytes) < target.cache_megabytes * 1e6 / 2;
  const u64 table_reads = tables_stay ? 1 : ceil_div(extent.batch, pow2(tile.line_bits));
  double bytes =
      traffic.read + traffic.written + double(pass.table_bytes * extent.limbs * table_reads);
  u64 parts = 1;
  if (pass.is_chained()) {
    const double live_share =
        std::min(1.0, double(pass.tiles_between_legs(extent.batch)) / double(tiles));
    bytes += traffic.written * trips_between_legs(target, live_share * traffic.written);
    parts = pass.launches(extent);
  }
  const u64 tile_waves = tiles * ceil_div(pass.schedule.threads, pow2(tile.lane_bits)) / parts;
  const u64 blocks_per_tile = pass.schedule.slab > 0 ? 2 : 1;
  return {.launches = parts * (pass.takes_each_operand(transform.shape) ? 2 : 1),
          .waves = blocks_per_tile * tile_waves >> tile.loop_bits,
          .dram_bytes = u64(bytes) / parts,
          .text_runs = double(tile_waves) * work.executed_share};
}

}  // namespace nttforge
