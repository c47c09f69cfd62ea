#include "generator/search/cost_model.hpp"

#include <cmath>

#include "generator/search/traffic.hpp"

namespace nttforge {
namespace {

Resources guess_resources(const Shape& shape, const Target& target, const Pass& pass) {
  const PassSchedule& schedule = pass.schedule;
  const unsigned preloaded = schedule.preload && shape.words.twiddle_bytes > shape.words.bytes
                                 ? schedule.elements * shape.words.bytes / 4
                                 : 0;
  const unsigned needed = registers_needed(shape.words, schedule, pass.first().holds()) + preloaded;
  const unsigned cap =
      schedule.registers != 0 ? schedule.registers : target.most_registers(schedule.threads);
  return {std::min(needed * 5 / 4, cap), needed > cap ? 10 * (needed - cap) : 0};
}

/// One pass, as the blocks of one unit see it.
class PassModel {
 public:
  PassModel(const Transform& transform, const Target& target, const Pass& pass,
            const std::optional<Resources>& compiled)
      : transform_(transform),
        target_(target),
        pass_(pass),
        resources_(compiled.value_or(guess_resources(transform.shape, target, pass))) {}

  Estimate estimate() const {
    const Service service = service_of(target_, busy_units_, traffic_.memory / blocks_,
                                       traffic_.cache / blocks_, arithmetic_time(), lds_bytes());
    const double rounds = std::ceil(blocks_ / target_.units);
    const double together = std::min<double>(resident_, rounds);
    const double per_block = pass_.schedule.slab > 0 ? time_of_legs_in_turn(service, together)
                                                     : block_time(service, together);
    double start =
        costs_.launch_time + (pass_.waits() ? costs_.waiting_start : 0) +
        costs_.ramp_time * std::log2(std::min(blocks_ * threads_ / 32, costs_.most_waves_in_ramp));
    // Each launch of a slab ends with units running dry, for about half the life of one leg's
    // block.
    if (pass_.schedule.slab > 0)
      start = double(pass_.launches(transform_.extent)) * (start + per_block * resident_ / 4);

    const double launches = pass_.takes_each_operand(transform_.shape) ? 2 : 1;
    const double to_ms = launches / (target_.gigahertz * 1e6);
    Estimate result{.milliseconds = (rounds * per_block + start) * to_ms,
                    .bytes = u64(launches * (traffic_.read + traffic_.written)),
                    .resident_blocks = resident_};
    for (std::size_t i = 0; i < service.size(); ++i)
      result.busy_ms.at(i) = rounds * service[i] * to_ms;
    return result;
  }

 private:
  unsigned allocated_registers() const { return (std::max(resources_.registers, 1U) + 7) / 8 * 8; }
  double thread_bytes() const { return double(pass_.schedule.elements) * words_.bytes; }
  double chunk_tiles() const { return double(pass_.chunk_tiles(transform_.extent.batch)); }

  InstructionMix compiled_mix() const {
    const auto [adds, multiplies] = *resources_.instructions;
    return InstructionMix{adds + resources_.stall_cycles, multiplies} * work_.executed_share;
  }

  InstructionMix guessed_mix() const {
    InstructionMix mix = work_.instructions;
    if (pass_.schedule.form == ArithmeticForm::portable && words_.bytes > 4)
      mix.adds *= costs_.portable_adds;
    // With no assembly, a 256-bit product's multiplies each bring two adds.
    if (target_.backend == Backend::hip && !words_.is_machine_word())
      mix.adds += 2 * mix.multiplies;
    return {(mix.adds + resources_.scratch_bytes) *
                (words_.adds_carry ? costs_.carry_weight : costs_.add_weight),
            mix.multiplies * costs_.multiply_weight};
  }

  double arithmetic_time() const {
    const double excess_code =
        std::clamp((mix_.adds + mix_.multiplies) / costs_.cached_instructions - 1, 0.0, 2.0);
    return threads_ *
           (mix_.adds / target_.adds_per_clock + mix_.multiplies / target_.multiplies_per_clock) *
           (1 + costs_.instruction_miss_cost * excess_code * std::min(1.0, 128 / threads_));
  }

  double lds_bytes() const {
    double replays = 0;
    for (const Runs& runs : work_.accesses)
      replays += runs.share * std::clamp(64 / runs.in_wave, 1.0, 16.0);
    // A Radeon's measured times bear out every LDS cycle, conflicts included.
    const double exposure = target_.backend == Backend::hip ? 1 : costs_.lds_exposure;
    return threads_ * (work_.lds_bytes * exposure + work_.twiddle_bytes * costs_.twiddle_exposure +
                       costs_.spill_traffic * resources_.scratch_bytes + thread_bytes() * replays);
  }

  /// The cycles that a block spends waiting, with no resource busy on its behalf.
  double waiting_time() const {
    const double crowding =
        std::min(1.0, registers_needed(words_, pass_.schedule, pass_.first().holds()) /
                          std::max<double>(resources_.registers, 1));
    const double twiddles = work_.far_table_stages * costs_.far_table_latency +
                            work_.twiddle_loads * costs_.twiddle_load_latency * crowding * crowding;
    const double distance = (chunk_tiles() + pass_.schedule.lag) / (resident_ * target_.units);
    const double for_chunk =
        costs_.waiting_latency +
        costs_.close_leg_wait * std::max(0.0, costs_.safe_distance / distance - 1);
    return costs_.memory_latency + (pass_.waits() ? for_chunk : 0) +
           work_.exchanges * (costs_.exchange_latency + costs_.barrier_latency * threads_ / 32) +
           twiddles * (pass_.schedule.preload ? costs_.preloaded_share : 1) +
           std::max(0.0, (mix_.adds + 2 * mix_.multiplies) * costs_.lone_instruction_time -
                             arithmetic_time());
  }

  /// The cycles from one block's end to the next one's, with so many running `together`.
  double block_time(const Service& service, double together) const {
    const double busy_counters = std::max(1.0, together * busy_units_ / chunk_tiles());
    const double at_counters =
        pass_.waits() ? costs_.counter_time * busy_units_ / busy_counters : 0;
    const double cramp =
        words_.twiddle_bytes == 16
            ? std::clamp((thread_bytes() / 2 + 8) / std::max(resources_.registers, 1U) - 1, 0.0,
                         0.2)
            : 0;
    return cycles_per_block(costs_, service, waiting_time(), together, at_counters) *
               (1 + costs_.cramped_cost * cramp) *
               (resources_.scratch_bytes > 0 ? costs_.spill_slowdown : 1) +
           (pass_.waits() ? costs_.waiting_block_time : 0);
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
  const Costs& costs_ = target_.costs;
  const WordClass& words_ = transform_.shape.words;
  Work work_ = Work::of(transform_, target_, pass_);
  Traffic traffic_ = Traffic::of(transform_, target_, pass_, work_);
  InstructionMix mix_ = resources_.instructions ? compiled_mix() : guessed_mix();
  double blocks_ = double(pass_.tiles(transform_.extent.batch)) *
                   double(pass_.planes(transform_.shape, transform_.extent));
  double busy_units_ = std::min(blocks_, double(target_.units));
  double threads_ = std::max(pass_.schedule.threads, target_.wave_size(pass_.schedule.wave));
  unsigned resident_ = std::max(
      1U, target_.resident_blocks(unsigned(threads_), allocated_registers(), pass_.lds_bytes));
};

}  // namespace

Estimate estimate(const Transform& transform, const Target& target, const Pass& pass,
                  const std::optional<Resources>& compiled) {
  return PassModel(transform, target, pass, compiled).estimate();
}

}  // namespace nttforge
