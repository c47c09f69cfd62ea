#pragma once

namespace nttforge {

/// The cost model's fitted constants, from sweeps on an H100. scripts/refit.py rewrites these
/// values, and takes the struct for an array of doubles. Times are in cycles.
struct Costs {
  double launch_time = 520;
  double ramp_time = 190;  ///< For each doubling of the waves to start.
  double most_waves_in_ramp = 1600;
  double memory_latency = 21;
  double exchange_latency = 6.3;
  double barrier_latency = 0.75;  ///< For each wave of the block.
  double far_table_latency = 130;
  double twiddle_load_latency = 13;    ///< Less if there are registers to spare.
  double preloaded_share = 0.039;      ///< Of those two, which preloading leaves.
  double lone_instruction_time = 1.6;  ///< When a wave has its issue port to itself.
  double queueing_share = 0.35;        ///< Blocks are more regular than the theory's customers.

  // Legs that wait.
  double waiting_start = 13000;  ///< At the two ends of a launch only one leg has work.
  double waiting_latency = 77;
  double waiting_block_time = 240;
  double counter_time = 24;     ///< The blocks of a chunk take turns at its counter.
  double safe_distance = 0.28;  ///< Of the resident blocks; a closer second leg must wait.
  double close_leg_wait = 1000;
  double waiting_room = 0.8;  ///< Of Target::waiting_megabytes, before the first misses.

  // What a counted instruction costs, against its peak rate. The two kinds partly overlap.
  double add_weight = 0.68;
  double carry_weight = 0.9;
  double multiply_weight = 1.1;
  double portable_adds = 1.6;         ///< For each one of the native form.
  double cached_instructions = 1900;  ///< Past this, small blocks wait for their code.
  double instruction_miss_cost = 0.47;
  double spill_slowdown = 1.1;
  double cramped_cost = 0.76;  ///< A 64-bit twiddle and its quotient take four registers.

  double lds_exposure = 0.034;  ///< The share of LDS time that arithmetic does not hide.
  double twiddle_exposure = 0.064;
  double spill_traffic = 9.7;  ///< LDS bytes' worth, for each byte of scratch.

  // Memory and the cache.
  double run_cost = 36;          ///< In bytes' worth of memory time, for each run of a tile.
  double cache_run_cost = 5.7;   ///< And of cache time, for each run of a wave.
  double partial_cost = 1.4;     ///< For each further store that one sector takes.
  double unaligned_cost = 0.51;  ///< For a matrix whose rows straddle sectors.
  double evicting_gain = 1.136;  ///< On Target::kept_megabytes.
  double table_room = 0.091;     ///< Of the cache. A larger table is read anew for each transform.
  double table_miss_cost = 1;    ///< Of a byte of twiddles, against one of data.
  double table_hit_cost = 0.062;
};

}  // namespace nttforge
