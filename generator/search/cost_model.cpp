#include "generator/search/cost_model.hpp"

#include <cmath>

namespace nttforge {
namespace {

constexpr double launch_cycles = 2500;
constexpr double memory_latency_cycles = 1200;
constexpr double exchange_latency_cycles = 120;
constexpr double cycles_per_lone_instruction = 2.4;  // when a wave has its issue port to itself
constexpr double lds_bytes_per_clock = 128;
constexpr double unit_bytes_per_clock = 56;  // between one unit and the cache
constexpr double cache_speedup = 1.5;

InstructionMix operator*(double count, InstructionMix mix) {
  return {count * mix.adds, count * mix.multiplies};
}

void operator+=(InstructionMix& total, InstructionMix more) {
  total = {total.adds + more.adds, total.multiplies + more.multiplies};
}

/// Counted in disassembly. A butterfly includes its share of the reductions.
struct Prices {
  InstructionMix twist;
  InstructionMix butterfly;
  InstructionMix constant_twiddle{};
  InstructionMix step_end{};  ///< For each element.
};

Prices prices_of(const WordClass& words) {
  const double reductions = words.headroom >= 16 ? 0.5 : words.headroom >= 4 ? 1 : 2;
  if (words.family == WordClass::Family::goldilocks) return {{7, 5}, {6, 0}, {6, 0.8}, {1.5, 2}};
  if (words.family == WordClass::Family::wide) return {{30, 132}, {24 + 17 * reductions, 0}};
  if (words.bytes == 4) return {words.shoup() ? InstructionMix{0, 2} : InstructionMix{3, 2.5}, {2 + reductions, 0}};
  const InstructionMix twist = words.headroom >= 8 ? InstructionMix{3, 7}
                               : words.shoup()     ? InstructionMix{5, 8}
                                                   : InstructionMix{14, 10};
  return {twist, {4 + 5 * reductions, 0}};
}

/// One thread's work.
struct Work {
  InstructionMix instructions;
  double lds_bytes = 0;  ///< Through the port that LDS and the first cache share, replays included.
  unsigned exchanges = 0;
  unsigned bank_conflicts = 1;
};

void add_step(Work& work, const Shape& shape, const Pass& pass, const Phase& phase, const Step& step,
              double repeats) {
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

  const Table& table = pass.twists.tables[step.tables.back()];
  const double twists = elements * (table.scaled ? 1 : 1 - 1 / radix);
  work.instructions += twists * prices.twist;
  const auto own_bits = std::ranges::count_if(table.bits, [&](const Table::IndexBit& bit) {
    return contains(phase.placement.registers, bit.slot);
  });
  const double loads = repeats * std::exp2(own_bits);
  if (step.recurrence) work.instructions += 1.2 * loads * (radix - 1) * prices.twist;
  work.instructions.adds += loads / pass.twists.pack;
  work.lds_bytes += loads * shape.words.twiddle_bytes() / 2;  // lanes often share them
}

Work work_of(const Shape& shape, const Pass& pass) {
  const double elements = pass.schedule.elements;
  const double bytes = elements * shape.words.bytes;
  Work work{{4 * elements + (pass.tile.folded_slots.empty() ? 40 : 70), 0}};
  if (pass.joins) work.instructions += 1.5 * elements * prices_of(shape.words).twist;
  const Placement* previous = &pass.tile.phases.front().placement;
  for (std::size_t i = 0; i < pass.tile.phases.size(); ++i) {
    const Phase& phase = pass.tile.phases[i];
    const double repeats = pass.joins && phase.stage && !phase.stage->sweep.second ? 2 : 1;
    if (phase.placement != *previous) {
      const unsigned put = pass.lds.conflict_degree(*previous);
      const unsigned get = pass.lds.conflict_degree(phase.placement);
      work.bank_conflicts = std::max({work.bank_conflicts, put, get});
      work.lds_bytes += repeats * bytes * (put + get);
      work.instructions.adds += repeats * (elements * (pass.schedule.lds == LdsStyle::swizzled ? 2 : 1) + 8);
      ++work.exchanges;
    }
    for (const Step& step : pass.twists.steps[i]) add_step(work, shape, pass, phase, step, repeats);
    previous = &phase.placement;
  }
  return work;
}

/// How many times longer than a plain copy it takes to move data in runs of this many bytes.
double run_penalty(double bytes) { return 1 + std::min(32 / bytes, 1.0) * std::max(32 / bytes, 1.0) * (bytes < 128 ? 1 : 0.4); }

/// The bytes that lie side by side within one tile, and within one wave's access.
std::pair<double, double> run_bytes(const Transform& transform, const Tile& tile,
                                    const Placement& placement, const AddressMap& map) {
  Placement all = placement;
  append(all.threads, placement.registers);
  unsigned tile_bits = 0;
  for (auto slot = index_of(map, 0U); slot && contains(all.threads, *slot); slot = index_of(map, tile_bits)) {
    ++tile_bits;
  }
  const double bytes = transform.shape.words.bytes;
  const double wave_run = std::exp2(tile.log_run(placement, map)) * bytes;
  const double lines = std::exp2(tile.line_bits);
  if (!tile.adjacent_lines) return {std::exp2(tile_bits) * bytes, wave_run};
  // Rows follow each other only for a tile that spans them. Odd widths leave runs unaligned.
  const auto width = double(transform.extent.batch);
  const double run = lines >= width ? std::max(lines, width * std::exp2(tile_bits)) * bytes : lines * bytes;
  return {run, std::min(run, wave_run)};
}

/// Blocks per cycle when `blocks` of them circulate among shared stations: mean value analysis.
double throughput(unsigned blocks, const std::array<double, 3>& service, double delay) {
  std::array<double, 3> queued{};
  double rate = 0;
  for (unsigned count = 1; count <= blocks; ++count) {
    double round_trip = delay;
    for (std::size_t i = 0; i < service.size(); ++i) round_trip += service[i] * (1 + queued[i]);
    rate = count / round_trip;
    for (std::size_t i = 0; i < service.size(); ++i) queued[i] = rate * service[i] * (1 + queued[i]);
  }
  return rate;
}

Resources guess_resources(const Shape& shape, const Target& target, const Pass& pass) {
  const PassSchedule& schedule = pass.schedule;
  const unsigned needed = registers_needed(shape.words, schedule.elements, pass.joins) +
                          (schedule.preload ? schedule.elements * shape.words.twiddle_bytes() / 8 : 0);
  const unsigned cap = schedule.registers != 0
                           ? schedule.registers
                           : std::min(target.registers_per_thread, target.registers_per_unit / schedule.threads);
  const unsigned wanted = schedule.registers != 0 ? needed : needed * 5 / 4;
  return {std::min(wanted, cap), needed > cap ? 4 * (needed - cap) : 0};
}

unsigned resident_blocks(const Target& target, const Pass& pass, unsigned registers) {
  const unsigned threads = std::max(pass.schedule.threads, 1U << pass.tile.lane_bits);
  const auto allocated = unsigned(ceil_div(std::max(registers, 1U), 8) * 8);
  return std::max(1U, std::min({target.registers_per_unit / (allocated * threads),
                                target.lds_per_unit / std::max(pass.lds_bytes, 1U),
                                target.threads_per_unit / threads, target.blocks_per_unit}));
}

}  // namespace

unsigned registers_needed(const WordClass& words, unsigned elements, bool joins) {
  const unsigned data = elements * words.bytes / 4;
  const unsigned temporaries = words.family == WordClass::Family::wide ? 44 : 16;
  return data * 3 / 2 + (joins ? data : 0) + temporaries;
}

Estimate estimate(const Transform& transform, const Target& target, const Pass& pass,
                  const std::optional<Resources>& compiled) {
  const Shape& shape = transform.shape;
  const Tile& tile = pass.tile;
  const Resources resources = compiled.value_or(guess_resources(shape, target, pass));
  Work work = work_of(shape, pass);
  if (resources.instructions) work.instructions = *resources.instructions;
  work.lds_bytes += 8.0 * resources.scratch_bytes;

  const bool twice = shape.op == Op::multiply && !pass.joins && !tile.first_stage().sweep.second;
  const double launches = twice ? 2 : 1;
  const auto blocks = double(pass.blocks(transform.extent.batch)) * transform.extent.limbs;
  const double threads = std::max(pass.schedule.threads, 1U << tile.lane_bits);
  const double thread_bytes = double(pass.schedule.elements) * shape.words.bytes;
  const double written = blocks * pass.schedule.threads * thread_bytes;
  const double loaded = written * (pass.joins ? 2 : 1);
  const double read = tile.extends() ? loaded / double(pow2(shape.log_blowup)) : loaded;

  // Memory. What the previous pass wrote, and tables, come from the cache if they fit in it.
  const auto [read_run, read_wave_run] = run_bytes(transform, tile, tile.phases.front().placement, tile.in);
  const auto [write_run, write_wave_run] = run_bytes(transform, tile, tile.phases.back().placement, tile.out);
  const double cache_bytes = target.cache_megabytes * 1e6 / 2;
  const double speedup = written < cache_bytes ? cache_speedup : 1;
  const double tables = double(pass.table_bytes) * transform.extent.limbs;
  const double table_reads = double(pass.table_bytes) > 64e3 ? double(pass.table_bytes) * double(transform.count()) / std::exp2(tile.line_bits) : 0;
  const double traffic = (read * run_penalty(read_run) + written * run_penalty(std::min(write_run, 4 * write_wave_run))) / speedup +
                         (double(pass.table_bytes) < cache_bytes ? tables + table_reads / 4 : table_reads) +
                         (loaded - read) / 8;
  const double busy_units = std::min(blocks, double(target.units));
  const double bytes_per_clock = std::min(target.gigabytes_per_second / target.gigahertz / busy_units, unit_bytes_per_clock);
  const double memory = traffic / blocks / bytes_per_clock;

  const double adds = work.instructions.adds / target.adds_per_clock;
  const double multiplies = work.instructions.multiplies / target.multiplies_per_clock;
  const double arithmetic = threads * (target.separate_multiplier ? std::max({adds, multiplies, 0.6 * (adds + multiplies)}) : adds + multiplies);

  const auto replays = [](double wave_run) { return std::clamp(64 / wave_run, 1.0, 16.0); };
  const double lds = threads * (work.lds_bytes + thread_bytes * (replays(read_wave_run) + replays(write_wave_run))) / lds_bytes_per_clock;

  const double lone = (work.instructions.adds + 2 * work.instructions.multiplies) * cycles_per_lone_instruction;
  const double delay = memory_latency_cycles + work.exchanges * exchange_latency_cycles + std::max(0.0, lone - arithmetic);
  const unsigned resident = resident_blocks(target, pass, resources.registers);
  const double rounds = std::ceil(blocks / target.units);
  const double rate = throughput(unsigned(std::min<double>(resident, rounds)), {memory, arithmetic, lds}, delay);

  const double to_ms = launches / (target.gigahertz * 1e6);
  return {.milliseconds = (rounds / rate + launch_cycles * (pass.schedule.early ? 0.6 : 1)) * to_ms,
          .memory_ms = rounds * memory * to_ms,
          .arithmetic_ms = rounds * arithmetic * to_ms,
          .bytes = u64(launches * (read + written)),
          .resident_blocks = resident,
          .bank_conflicts = work.bank_conflicts};
}

}  // namespace nttforge
