#include "generator/search/cost_model.hpp"

#include <cmath>

#include "generator/search/traffic.hpp"

namespace nttforge {
namespace {

// Fitted to sweeps on an H100; docs/tuning.md says how well. Times are in cycles.
constexpr double launch_time = 520;
constexpr double ramp_time = 190;  // for each doubling of the waves to start
constexpr double most_waves_in_ramp = 1600;
constexpr double memory_latency = 21;
constexpr double exchange_latency = 6.3;
constexpr double barrier_latency = 0.75;  // for each wave of the block
constexpr double far_table_latency = 130;
constexpr double twiddle_load_latency = 13;    // less if there are registers to spare
constexpr double preloaded_share = 0.039;      // of those two, which preloading leaves
constexpr double lone_instruction_time = 1.6;  // when a wave has its issue port to itself

constexpr double chain_start = 13000;  // at its two ends only one leg has work
constexpr double chain_latency = 77;
constexpr double chain_block_time = 240;
constexpr double counter_time = 24;     // the blocks of a chunk take turns at its counter
constexpr double safe_distance = 0.28;  // of the resident blocks; a closer second leg must wait
constexpr double chain_wait = 1000;

// What a counted instruction costs, against its peak rate. The two kinds partly overlap.
constexpr double add_weight = 0.68;
constexpr double carry_weight = 0.9;  // Goldilocks: only one of two pipes can make a carry
constexpr double multiply_weight = 1.1;
constexpr double portable_adds = 1.6;         // for each one of the native form
constexpr double cached_instructions = 1900;  // past this, small blocks wait for their code
constexpr double instruction_miss_cost = 0.47;
constexpr double spill_slowdown = 1.1;
constexpr double cramped_cost = 0.76;  // a 64-bit twiddle and its quotient take four registers

constexpr double lds_exposure = 0.034;  // the share of LDS time that arithmetic does not hide
constexpr double twiddle_exposure = 0.064;
constexpr double spill_traffic = 9.7;  // LDS bytes' worth, for each byte of scratch

Resources guess_resources(const Shape& shape, const Target& target, const Pass& pass) {
  const PassSchedule& schedule = pass.schedule;
  const unsigned preloaded =
      schedule.preload && shape.words.shoup() ? schedule.elements * shape.words.bytes / 4 : 0;
  const unsigned needed = registers_needed(shape.words, schedule, pass.first().holds()) + preloaded;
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

InstructionMix with_stalls(const Resources& compiled) {
  return {compiled.instructions->adds + compiled.stall_cycles, compiled.instructions->multiplies};
}

/// One pass, as the blocks of one unit see it.
class PassModel {
 public:
  PassModel(const Transform& transform, const Target& target, const Pass& pass,
            const std::optional<Resources>& compiled)
      : transform_(transform),
        target_(target),
        pass_(pass),
        resources_(compiled.value_or(guess_resources(transform.shape, target, pass))),
        work_(Work::of(transform, pass)),
        traffic_(Traffic::of(transform, target, pass, work_)),
        mix_(resources_.instructions ? work_.executed_share * with_stalls(resources_)
                                     : guessed_mix()),
        blocks_(double(pass.tiles(transform.extent.batch)) * transform.extent.limbs),
        busy_units_(std::min(blocks_, double(target.units))),
        threads_(std::max(pass.schedule.threads, 1U << pass.first().tile.lane_bits)),
        resident_(resident_blocks(target, pass, resources_.registers)) {}

  Estimate estimate() const {
    const Service service = service_of(target_, busy_units_, traffic_.memory / blocks_,
                                       traffic_.cache / blocks_, arithmetic_time(), lds_bytes());
    const double rounds = std::ceil(blocks_ / target_.units);
    const double together = std::min<double>(resident_, rounds);
    const double per_block = pass_.schedule.slab > 0 ? time_of_legs_in_turn(service, together)
                                                     : block_time(service, together);
    double start = launch_time + (pass_.waits() ? chain_start : 0) +
                   ramp_time * std::log2(std::min(blocks_ * threads_ / 32, most_waves_in_ramp));
    // Each launch of a slab ends with units running dry, for about half the life of one leg's
    // block.
    if (pass_.schedule.slab > 0)
      start = double(pass_.launches(transform_.extent)) * (start + per_block * resident_ / 4);

    const double launches = pass_.takes_each_operand(transform_.shape) ? 2 : 1;
    const double to_ms = launches / (target_.gigahertz * 1e6);
    Estimate result{.milliseconds = (rounds * per_block + start) * to_ms,
                    .bytes = u64(launches * (traffic_.read + traffic_.written)),
                    .resident_blocks = resident_,
                    .bank_conflicts = work_.bank_conflicts};
    for (std::size_t i = 0; i < service.size(); ++i)
      result.busy_ms.at(i) = rounds * service[i] * to_ms;
    return result;
  }

 private:
  const WordClass& words() const { return transform_.shape.words; }
  double thread_bytes() const { return double(pass_.schedule.elements) * words().bytes; }
  double chunk_tiles() const { return double(pass_.chunk_tiles(transform_.extent.batch)); }

  InstructionMix guessed_mix() const {
    InstructionMix mix = work_.instructions;
    if (pass_.schedule.form == ArithmeticForm::portable && words().bytes > 4)
      mix.adds *= portable_adds;
    // With no assembly, a 256-bit product's multiplies each bring two adds.
    if (target_.backend == Backend::hip && words().bytes > 8) mix.adds += 2 * mix.multiplies;
    const bool carries = words().family == WordClass::Family::goldilocks;
    return {(mix.adds + resources_.scratch_bytes) * (carries ? carry_weight : add_weight),
            mix.multiplies * multiply_weight};
  }

  double arithmetic_time() const {
    const double excess_code =
        std::clamp((mix_.adds + mix_.multiplies) / cached_instructions - 1, 0.0, 2.0);
    return threads_ *
           (mix_.adds / target_.adds_per_clock + mix_.multiplies / target_.multiplies_per_clock) *
           (1 + instruction_miss_cost * excess_code * std::min(1.0, 128 / threads_));
  }

  double lds_bytes() const {
    double replays = 0;
    for (const Runs& runs : work_.accesses) replays += std::clamp(64 / runs.in_wave, 1.0, 16.0);
    // A Radeon's measured times bear out every LDS cycle, conflicts included.
    const double exposure = target_.backend == Backend::hip ? 1 : lds_exposure;
    return threads_ * (work_.lds_bytes * exposure + work_.twiddle_bytes * twiddle_exposure +
                       spill_traffic * resources_.scratch_bytes + thread_bytes() * replays);
  }

  /// The cycles that a block spends waiting, with no resource busy on its behalf.
  double waiting_time() const {
    const double crowding =
        std::min(1.0, registers_needed(words(), pass_.schedule, pass_.first().holds()) /
                          std::max<double>(resources_.registers, 1));
    const double twiddles = work_.far_table_stages * far_table_latency +
                            work_.twiddle_loads * twiddle_load_latency * crowding * crowding;
    const double distance = (chunk_tiles() + pass_.schedule.lag) / (resident_ * target_.units);
    const double chain = chain_latency + chain_wait * std::max(0.0, safe_distance / distance - 1);
    return memory_latency + (pass_.waits() ? chain : 0) +
           work_.exchanges * (exchange_latency + barrier_latency * threads_ / 32) +
           twiddles * (pass_.schedule.preload ? preloaded_share : 1) +
           std::max(0.0,
                    (mix_.adds + 2 * mix_.multiplies) * lone_instruction_time - arithmetic_time());
  }

  /// The cycles from one block's end to the next one's, with so many running `together`.
  double block_time(const Service& service, double together) const {
    const double busy_counters = std::max(1.0, together * busy_units_ / chunk_tiles());
    const double at_counters = pass_.waits() ? counter_time * busy_units_ / busy_counters : 0;
    const double cramp =
        words().twiddle_bytes() == 16
            ? std::clamp((thread_bytes() / 2 + 8) / std::max(resources_.registers, 1U) - 1, 0.0,
                         0.2)
            : 0;
    return cycles_per_block(service, waiting_time(), together, at_counters) *
               (1 + cramped_cost * cramp) * (resources_.scratch_bytes > 0 ? spill_slowdown : 1) +
           (pass_.waits() ? chain_block_time : 0);
  }

  /// A slab's legs never run together, so one's arithmetic cannot hide behind the other's traffic.
  double time_of_legs_in_turn(const Service& both, double together) const {
    double total = 0;
    for (const double share : {work_.first_leg_share, 1 - work_.first_leg_share}) {
      Service leg_twice = both;
      leg_twice[std::size_t(Resource::arithmetic)] *= 2 * share;
      total += block_time(leg_twice, together) / 2;
    }
    return total;
  }

  const Transform& transform_;
  const Target& target_;
  const Pass& pass_;
  Resources resources_;
  Work work_;
  Traffic traffic_;
  InstructionMix mix_;
  double blocks_;
  double busy_units_;
  double threads_;
  unsigned resident_;
};

}  // namespace

Estimate estimate(const Transform& transform, const Target& target, const Pass& pass,
                  const std::optional<Resources>& compiled) {
  return PassModel(transform, target, pass, compiled).estimate();
}

}  // namespace nttforge
