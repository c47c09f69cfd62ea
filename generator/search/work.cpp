#include "generator/search/work.hpp"

#include <cmath>

namespace nttforge {
namespace {

constexpr double first_cache_bytes = 32 << 10;

void add_step(Work& work, const Shape& shape, const Pass& pass, const Leg& leg, const Phase& phase,
              const Step& step, double repeats) {
  const Prices prices = prices_of(shape.words);
  const double elements = repeats * pass.schedule.elements;
  const auto levels = double(step.butterflies.size());
  const auto radix = double(pow2(unsigned(step.powers.size())));
  if (levels > 0) {
    work.instructions += elements * levels / 2 * prices.butterfly;
    work.instructions += elements * (levels / 2 - 1 + 1 / radix) * prices.constant_twiddle;
  }
  work.instructions += elements * prices.step_end;
  if (step.tables.empty()) return;

  const Table& table = leg.twists.tables[step.tables.back()];
  const double twists = elements * (table.scaled ? 1 : 1 - 1 / radix);
  work.instructions += twists * twist_price(shape.words, table.piece_bits);
  const auto own_bits = std::ranges::count_if(table.bits, [&](const Table::IndexBit& bit) {
    return contains(phase.placement.registers, bit.slot);
  });
  const double loads = repeats * std::exp2(own_bits);
  if (step.recurrence) work.instructions += 1.2 * loads * (radix - 1) * prices.twist;
  work.instructions.adds += loads / leg.twists.pack;
}

void add_tables(Work& work, const Transform& transform, const Leg& leg, std::size_t phase) {
  const double entry_bytes = transform.shape.words.twiddle_bytes();
  const auto in_tile = [&](const Table::IndexBit& bit) {
    return !contains(leg.tile.block_slots, bit.slot) && !contains(leg.tile.folded_slots, bit.slot);
  };
  const Placement& placement = leg.tile.phases[phase].placement;
  double stage_bytes = 0;
  for (const Step& step : leg.twists.steps[phase]) {
    for (const std::size_t index : step.tables) {
      const Table& table = leg.twists.tables[index];
      const double bytes = double(table.entries()) * entry_bytes * transform.extent.limbs;
      if (bytes > first_cache_bytes)
        work.block_table_bytes +=
            std::exp2(std::ranges::count_if(table.bits, in_tile) + table.piece_bits) * entry_bytes;
      stage_bytes += bytes;

      double entries = std::exp2(table.piece_bits);
      double sharing_lanes = 32;
      for (const Table::IndexBit& bit : table.bits) {
        if (contains(placement.registers, bit.slot)) entries *= 2;
        if (index_of(placement.threads, bit.slot).value_or(5) < 5) sharing_lanes /= 2;
      }
      work.twiddle_loads += std::max(1.0, entries / leg.twists.pack);
      work.twiddle_bytes += entries * entry_bytes / sharing_lanes;
    }
  }
  if (phase > 0 && stage_bytes > first_cache_bytes) ++work.far_table_stages;
}

Runs runs_of(const Transform& transform, const Tile& tile, const Placement& placement,
             const AddressMap& map) {
  const unsigned tile_bits = tile.log_tile_run(map);
  const double bytes = transform.shape.words.bytes;
  const double wave_run = std::exp2(tile.log_run(placement, map)) * bytes;
  const double lines = std::exp2(tile.line_bits);
  if (!tile.adjacent_lines) return {std::exp2(tile_bits) * bytes, wave_run};
  // Rows follow each other only for a tile that spans them.
  const auto width = double(transform.extent.batch);
  const double run =
      lines >= width ? std::max(lines, width * std::exp2(tile_bits)) * bytes : lines * bytes;
  return {run, std::min(run, wave_run),
          transform.extent.batch * transform.shape.words.bytes % sector_bytes != 0};
}

void add_leg(Work& work, const Transform& transform, const Pass& pass, const Leg& leg) {
  const Shape& shape = transform.shape;
  const Tile& tile = leg.tile;
  const double elements = pass.schedule.elements;
  const double accesses =
      elements / std::exp2(tile.log_vector(tile.phases.front().placement, tile.in)) +
      elements / std::exp2(tile.log_vector(tile.phases.back().placement, tile.out));
  work.instructions.adds += 2 * elements + accesses * (tile.adjacent_lines ? 3 : 1) +
                            (tile.folded_slots.empty() ? 40 : 70);
  if (leg.joins) work.instructions += 1.5 * elements * prices_of(shape.words).twist;
  const Placement* previous = &tile.phases.front().placement;
  for (std::size_t i = 0; i < tile.phases.size(); ++i) {
    const Phase& phase = tile.phases[i];
    const double repeats = leg.repeats(i);
    if (phase.placement != *previous) {
      const unsigned put = leg.lds.conflict_degree(*previous);
      const unsigned get = leg.lds.conflict_degree(phase.placement);
      work.bank_conflicts = std::max({work.bank_conflicts, put, get});
      work.lds_bytes += repeats * elements * shape.words.bytes * (put + get);
      work.instructions.adds +=
          repeats * (elements * (pass.schedule.lds == LdsStyle::swizzled ? 2 : 1) + 8);
      ++work.exchanges;
    }
    for (const Step& step : leg.twists.steps[i])
      add_step(work, shape, pass, leg, phase, step, repeats);
    add_tables(work, transform, leg, i);
    previous = &phase.placement;
  }
  work.accesses.push_back(runs_of(transform, tile, tile.phases.front().placement, tile.in));
  work.accesses.push_back(runs_of(transform, tile, tile.phases.back().placement, tile.out));
}

}  // namespace

Work Work::of(const Transform& transform, const Pass& pass) {
  Work work;
  const auto issued = [&] { return work.instructions.adds + 4 * work.instructions.multiplies; };
  add_leg(work, transform, pass, pass.first());
  const double first_leg = issued();
  if (pass.is_chained()) add_leg(work, transform, pass, pass.legs.back());
  work.first_leg_share = first_leg / issued();
  if (pass.schedule.loop) {
    Leg unlooped = pass.first();
    unlooped.tile.loop_bits = 0;
    Work written;
    add_leg(written, transform, pass, unlooped);
    work.executed_share = work.instructions.adds / written.instructions.adds;
  }
  return work;
}

unsigned registers_needed(const WordClass& words, const PassSchedule& pass, bool holds) {
  const unsigned data = pass.elements * words.bytes / 4;
  const unsigned temporaries = words.family == WordClass::Family::wide ? 40 + 4 * pass.pieces
                               : words.bytes == 8                      ? 22
                                                                       : 16;
  return data * 3 / 2 + (holds ? data : 0) + temporaries;
}

}  // namespace nttforge
