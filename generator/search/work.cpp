#include "generator/search/work.hpp"

#include <cmath>

namespace nttforge {
namespace {

constexpr double first_cache_bytes = 32 << 10;

/// Visits a leg's operations in order.
struct Counter {
  void operator()(const Load& load) { add_access(load, false); }
  void operator()(const Store& store) { add_access(store, true); }
  void operator()(const Put& put) { add_lds_access(put.placement); }
  void operator()(const Multiply& /*multiply*/) { issue(words.twist * (1.5 * elements)); }
  void operator()(const Shift& shift) {
    issue(words.twist *
          (2 * elements + (words.is_machine_word() ? 2 : 1) * double(shift.windows.size())));
  }
  void operator()(const Repeat& /*repeat*/) { share = 1; }

  void operator()(const Get& get) {
    add_lds_access(get.placement);
    issue({elements * (leg.lds.flip_mask != 0 ? 2 : 1) + 8, 0});
    work.exchanges += share;
  }

  void operator()(const StartStage& start) {
    placement = &start.placement;
    stage_bytes = std::exchange(is_first_stage, false) ? HUGE_VAL : 0;
  }

  void operator()(const Step& step) {
    issue(price_of(words, step, step.tables.empty() ? nullptr : &pass.tables[step.tables.back()]) *
          elements);
    for (const std::size_t index : step.tables)
      add_table(pass.tables[index],
                step.recurrence && index == step.tables.back() ? step.powers.size() : 0);
  }

  // Reductions are in the price of a butterfly, and the rest take too little to count.
  void operator()(const auto& /*other*/) {}

  void issue(InstructionMix mix) {
    work.instructions += mix * share;
    written_adds += mix.adds;
  }

  void add_access(const MemoryAccess& access, bool stores) {
    const Tile& tile = leg.tile;
    const bool is_matrix = access.view.layout == Layout::interleaved;
    issue({elements + elements / double(pow2(access.vector_bits)) * (is_matrix ? 3 : 1) +
               (access.placement.rows.empty() ? 20 : 35),
           0});
    const auto wave_run =
        double(pow2(tile.log_run(access.placement, access.view.addresses, access.view.layout)) *
               words.bytes);
    const u64 width = transform.extent.batch;
    u64 run = pow2(tile.log_tile_run(access.view.addresses));
    // Rows follow each other only for a tile that spans them.
    if (const u64 strands = pow2(tile.strand_bits); is_matrix)
      run = strands >= width ? std::max(strands, width * run) : strands;
    const auto tile_run = double(run * words.bytes);
    work.accesses.push_back({tile_run, std::min(tile_run, wave_run),
                             is_matrix && width * words.bytes % sector_bytes != 0, stores,
                             access.view.buffer == "via", share});
  }

  void add_lds_access(const Placement& of) {
    const auto [ideal, degree] = leg.lds.cost(of, words, target);
    work.bank_conflicts = std::max(work.bank_conflicts, degree);
    work.lds_bytes += share * elements * words.bytes * degree;
    work.lds_wavefronts += share * ideal * degree;
    work.lds_conflicts += share * ideal * (degree - 1);
  }

  /// A recurrence computes 2^computed_bits powers from each entry.
  void add_table(const Table& table, std::size_t computed_bits) {
    std::array<unsigned, 5> bits{};  // by Level
    for (const Table::IndexBit& bit : table.bits)
      ++bits.at(std::size_t(placement->find(bit.slot).first));
    const auto [lanes, waves, own, rows, blocks] = bits;
    const auto loads = double(pow2(own));
    const unsigned pack = std::max(1U, widest_access_bytes / words.twiddle_bytes);
    issue(words.twist * (1.2 * loads * double(pow2(unsigned(computed_bits)) - 1)));
    issue({loads / pack, 0});

    const auto twiddle_bytes = double(words.twiddle_bytes << table.piece_bits);
    const double bytes = double(table.twiddles()) * twiddle_bytes * transform.extent.limbs;
    if (bytes > first_cache_bytes)
      work.block_table_bytes += share * double(pow2(lanes + waves + own)) * twiddle_bytes;
    if (stage_bytes <= first_cache_bytes && (stage_bytes += bytes) > first_cache_bytes)
      work.far_table_stages += share;
    work.twiddle_loads += share * std::max(1.0, double(pow2(own + table.piece_bits)) / pack);
    work.twiddle_bytes += share * loads * twiddle_bytes * double(pow2(std::min(lanes, 5U))) / 32;
  }

  const Transform& transform;
  const Target& target;
  const Pass& pass;
  const Leg& leg;
  Work& work;
  double& written_adds;
  const WordClass& words = transform.shape.words;
  double elements = pass.schedule.elements;
  double share = 1 / double(pow2(leg.tile.loop_bits));  ///< How often an operation runs for a tile.
  const Placement* placement = nullptr;
  bool is_first_stage = true;
  double stage_bytes =
      0;  ///< Of the stage's tables so far. A first stage's wait hides behind its data's.
};

}  // namespace

InstructionMix price_of(const WordClass& words, const Step& step, const Table* table) {
  const auto levels = double(step.powers.size());
  const double trivial = 1 / double(pow2(unsigned(step.powers.size())));
  InstructionMix price = words.step_end;
  if (step.has_butterflies) {
    price += words.butterfly * (levels / 2);
    price += words.constant_twiddle * (levels / 2 - 1 + trivial);
  }
  if (table == nullptr) return price;
  InstructionMix twist = words.twist;
  // Each round that pieces save is eight wide multiplies and a narrow one.
  if (table->piece_bits > 0) twist.multiplies -= 8.5 * (7 - (8 >> table->piece_bits));
  price += twist * (table->scaled ? 1 : 1 - trivial);
  return price;
}

Work Work::of(const Transform& transform, const Target& target, const Pass& pass) {
  Work work;
  double written_adds = 0;
  for (const Leg& leg : pass.legs) {
    Counter counter{transform, target, pass, leg, work, written_adds};
    for (const Operation& operation : leg.operations) std::visit(counter, operation);
    if (&leg == &pass.first()) work.first_leg_share = work.instructions.cycles();
  }
  work.first_leg_share /= work.instructions.cycles();
  work.executed_share = work.instructions.adds / written_adds;
  return work;
}

unsigned registers_needed(const WordClass& words, const PassSchedule& pass, bool holds) {
  const unsigned data = pass.elements * words.bytes / 4;
  return data * 3 / 2 + (holds ? data : 0) + words.temporaries + 4 * (pass.pieces - 1);
}

}  // namespace nttforge
