#include "generator/search/cost_model.hpp"

#include <cmath>

namespace nttforge {
namespace {

// Fitted to sweeps on an H100; docs/tuning.md says how well. Times are in cycles.
constexpr double launch_time = 610;
constexpr double ramp_time = 230;  // for each doubling of the waves to start
constexpr double most_waves_in_ramp = 2000;
constexpr double memory_latency = 88;
constexpr double chain_latency = 250;
constexpr double counter_time = 24;  // for each block of a chunk, as they take turns at its counter
constexpr double exchange_latency = 16;
constexpr double far_table_latency = 160;
constexpr double twiddle_load_latency = 45;     // less if there are registers to spare
constexpr double preloaded_share = 0.0625;      // of those two, which preloading leaves
constexpr double lone_instruction_time = 2.58;  // when a wave has its issue port to itself

constexpr double portable_adds = 1.55;        // for each one of the native form
constexpr double cached_instructions = 2000;  // past this, small blocks wait for their code
constexpr double instruction_miss_cost = 0.411;
constexpr double spill_slowdown = 1.04;
constexpr double cramped_shoup_cost =
    0.786;  // a 64-bit twiddle and its quotient take four registers

constexpr double run_cost = 57;  // in bytes' worth, for each run
constexpr double page_bytes = 2 << 20;
constexpr double within_page_share = 0.907;  // of that cost, for a tile that stays in one page
constexpr double cache_speedup = 1.75;
constexpr double cache_run_cost = 12;
constexpr double partial_cost = 0.337;
constexpr double kept_share = 0.322;  // of the cache, for data between two passes
constexpr double kept_with_evict = 0.402;
constexpr double chain_room = 0.893;
constexpr double table_room = 0.179;
constexpr double table_miss_cost = 0.696;
constexpr double table_traffic_share = 0.19;
constexpr double chain_start = 19000;
constexpr double chain_close = 0.364;
constexpr double chain_wait = 1000;
constexpr double multiply_weight = 1.05;
constexpr double add_weight = 0.853;
constexpr double unit_bytes_per_clock = 80;  // between one unit and the cache

constexpr double lds_bytes_per_clock = 128;
constexpr double lds_exposure = 0.347;  // the share of LDS time that arithmetic does not hide
constexpr double twiddle_exposure = 0.0938;
constexpr double spill_traffic = 17;  // LDS bytes' worth, for each byte of scratch

constexpr double queueing_share = 0.227;  // blocks are more regular than the theory's customers

/// Blocks per cycle when `blocks` of them circulate among shared stations: mean value analysis.
double throughput(unsigned blocks, const std::array<double, 4>& service, double delay) {
  std::array<double, 4> queued{};
  double rate = 0;
  for (unsigned count = 1; count <= blocks; ++count) {
    double round_trip = delay;
    for (std::size_t i = 0; i < service.size(); ++i) round_trip += service[i] * (1 + queued[i]);
    rate = count / round_trip;
    for (std::size_t i = 0; i < service.size(); ++i)
      queued[i] = rate * service[i] * (1 + queued[i]);
  }
  return rate;
}

Resources guess_resources(const Shape& shape, const Target& target, const Pass& pass) {
  const PassSchedule& schedule = pass.schedule;
  const unsigned preloaded =
      schedule.preload && shape.words.shoup() ? schedule.elements * shape.words.bytes / 4 : 0;
  const unsigned needed = registers_needed(shape.words, schedule, pass.first().joins) + preloaded;
  const unsigned most =
      std::min(target.registers_per_thread, target.registers_per_unit / schedule.threads);
  const unsigned cap = schedule.registers != 0 ? schedule.registers : most;
  return {std::min(needed * 5 / 4, cap), needed > cap ? 10 * (needed - cap) : 0};
}

unsigned resident_blocks(const Target& target, const Pass& pass, unsigned registers) {
  const unsigned threads = std::max(pass.schedule.threads, 1U << pass.first().tile.lane_bits);
  const auto allocated = unsigned(ceil_div(std::max(registers, 1U), 8) * 8);
  return std::max(1U, std::min({target.registers_per_unit / (allocated * threads),
                                target.lds_per_unit / std::max(pass.lds_bytes, 1U),
                                target.threads_per_unit / threads, target.blocks_per_unit}));
}

/// How many times longer than a plain copy it takes to move data in such runs.
double run_penalty(const Runs& runs) {
  return 1 + std::max(0.0, run_cost / runs.in_tile - run_cost / 512) *
                 (runs.reach <= page_bytes ? within_page_share : 1);
}

/// The bytes' worth of time that one launch takes, in the memory and in the cache before it.
struct Traffic {
  double memory = 0;
  double cache = 0;
};

Traffic traffic_of(const Transform& transform, const Target& target, const Pass& pass,
                   const Work& work, double blocks, double read, double written) {
  constexpr double sector_bytes = 32;
  const double cache_bytes = target.cache_megabytes * 1e6;
  // Between passes or legs, data stays in the cache until there is too much of it.
  const auto missed = [](double live, double room) {
    return std::clamp(live / room - 1, 0.0, 1.0);
  };
  const double between_passes =
      missed(written, cache_bytes * (pass.schedule.evict ? kept_with_evict : kept_share));
  const double live_tiles =
      std::min(blocks, double(pass.chunk_tiles(transform.extent.batch) + pass.schedule.lag));
  const double between_legs =
      missed(live_tiles * written / blocks, chain_room * target.chain_megabytes * 1e6 + 1);

  Traffic traffic;
  for (std::size_t i = 0; i < work.accesses.size(); ++i) {
    const Runs& runs = work.accesses[i];
    const bool first = i == 0;
    const bool last = i + 1 == work.accesses.size();
    const bool outer = first ? pass.first().tile.is_first() : pass.legs.back().is_last;
    const double miss = !first && !last ? between_legs : outer ? 1 : between_passes;
    const double bytes = first ? read : written;
    const double partial = i % 2 == 1 ? std::max(0.0, sector_bytes / runs.in_wave - 1) : 0;
    traffic.memory += bytes * miss * run_penalty(runs);
    traffic.cache += std::max(bytes, written) *
                     (1 + cache_run_cost / std::min(runs.in_wave, 128.0) + partial * partial_cost);
  }
  const double table_uses =
      double(pass.table_bytes) > cache_bytes * table_room
          ? std::ceil(double(transform.extent.batch) / std::exp2(pass.first().tile.line_bits))
          : 1;
  traffic.memory +=
      table_miss_cost * double(pass.table_bytes) * transform.extent.limbs * table_uses;
  traffic.cache += blocks * work.block_table_bytes * table_traffic_share;
  return traffic;
}

}  // namespace

Estimate estimate(const Transform& transform, const Target& target, const Pass& pass,
                  const std::optional<Resources>& compiled) {
  const Shape& shape = transform.shape;
  const PassSchedule& schedule = pass.schedule;
  const Resources resources = compiled.value_or(guess_resources(shape, target, pass));
  const Work work = Work::of(transform, pass);
  InstructionMix mix = work.instructions;
  if (schedule.form == ArithmeticForm::portable && shape.words.bytes > 4) mix.adds *= portable_adds;
  mix.adds += resources.scratch_bytes;
  mix = resources.instructions.value_or(mix);

  const auto blocks = double(pass.tiles(transform.extent.batch)) * transform.extent.limbs;
  const double threads = std::max(schedule.threads, 1U << pass.first().tile.lane_bits);
  const double thread_bytes = double(schedule.elements) * shape.words.bytes;
  const double written = blocks * schedule.threads * thread_bytes;
  const double read = written * (pass.first().joins ? 2 : 1) /
                      (pass.first().tile.extends() ? std::exp2(shape.log_blowup) : 1);

  // The cycles that one block keeps each of a unit's four resources busy.
  const double busy_units = std::min(blocks, double(target.units));
  const double bytes_per_clock = target.gigabytes_per_second / target.gigahertz / busy_units;
  const Traffic traffic = traffic_of(transform, target, pass, work, blocks, read, written);
  const double memory = traffic.memory / blocks / bytes_per_clock;
  const double cache =
      traffic.cache / blocks / std::min(cache_speedup * bytes_per_clock, unit_bytes_per_clock);

  const double excess_code =
      std::clamp((mix.adds + mix.multiplies) / cached_instructions - 1, 0.0, 2.0);
  const double arithmetic =
      threads *
      (add_weight * mix.adds / target.adds_per_clock +
       multiply_weight * mix.multiplies / target.multiplies_per_clock) *
      (1 + instruction_miss_cost * excess_code * std::min(1.0, 128 / threads));

  double replays = 0;
  for (const Runs& runs : work.accesses) replays += std::clamp(64 / runs.in_wave, 1.0, 16.0);
  const double lds = threads / lds_bytes_per_clock *
                     (work.lds_bytes * lds_exposure + work.twiddle_bytes * twiddle_exposure +
                      spill_traffic * resources.scratch_bytes + thread_bytes * replays);

  const double registers = std::max(resources.registers, 1U);
  const double crowding =
      std::min(1.0, registers_needed(shape.words, schedule, pass.first().joins) / registers);
  const double twiddle_waits = work.far_table_stages * far_table_latency +
                               work.twiddle_loads * twiddle_load_latency * crowding * crowding;
  const unsigned resident = resident_blocks(target, pass, resources.registers);
  // A second leg that follows too closely waits for first legs that are still running.
  const double distance =
      double(pass.chunk_tiles(transform.extent.batch) + schedule.lag) / (resident * target.units);
  const double chain_delay =
      pass.is_chained() ? chain_latency + chain_wait * std::max(0.0, chain_close / distance - 1)
                        : 0;
  const double delay =
      memory_latency + chain_delay + work.exchanges * exchange_latency +
      twiddle_waits * (schedule.preload ? preloaded_share : 1) +
      std::max(0.0, (mix.adds + 2 * mix.multiplies) * lone_instruction_time - arithmetic);
  const double rounds = std::ceil(blocks / target.units);
  const double together = std::min<double>(resident, rounds);
  const double busy_counters =
      std::max(1.0, together * busy_units / double(pass.chunk_tiles(transform.extent.batch)));
  const double counting = pass.is_chained() ? counter_time * busy_units / busy_counters : 0;
  const double ideal = std::max({memory, cache, arithmetic, lds, counting,
                                 (memory + cache + arithmetic + lds + delay) / together});
  const double queued = 1 / throughput(unsigned(together), {memory, cache, arithmetic, lds}, delay);

  const bool twice = shape.op == Op::multiply && !pass.first().joins &&
                     !pass.first().tile.first_stage().sweep.second;
  const double launches = twice ? 2 : 1;
  const double to_ms = launches / (target.gigahertz * 1e6);
  const double cramp = shape.words.twiddle_bytes() == 16
                           ? std::clamp((thread_bytes / 2 + 8) / registers - 1, 0.0, 0.2)
                           : 0;
  const double round = std::lerp(ideal, queued, queueing_share) *
                       (resources.scratch_bytes > 0 ? spill_slowdown : 1) *
                       (1 + cramped_shoup_cost * cramp);
  const double start = launch_time + (pass.is_chained() ? chain_start : 0) +
                       ramp_time * std::log2(std::min(blocks * threads / 32, most_waves_in_ramp));
  return {.milliseconds = (rounds * round + start) * to_ms,
          .memory_ms = rounds * std::max(memory, cache) * to_ms,
          .arithmetic_ms = rounds * arithmetic * to_ms,
          .bytes = u64(launches * (read + written)),
          .resident_blocks = resident,
          .bank_conflicts = work.bank_conflicts};
}

}  // namespace nttforge
