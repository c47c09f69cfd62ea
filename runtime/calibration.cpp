#include "runtime/calibration.hpp"

#include <cmath>

#include "tuning_db/tuning_db.hpp"

namespace nttforge {

u64 line_size(const RatesBySize& by_run) {
  u64 line = by_run.begin()->first;
  for (const auto& [run, rate] : by_run) {
    if (by_run.contains(run / 2) && by_run.at(run / 2) < 0.75 * rate) line = run;
  }
  return line;
}

u64 usable_cache(const RatesBySize& by_live_bytes, double memory_rate) {
  u64 usable = 0;
  for (const auto& [bytes, rate] : by_live_bytes) {
    if (rate > 1.4 * memory_rate) usable = bytes;
  }
  return usable;
}

void scale_to_card(Target& target, const DeviceInfo& device) {
  if (device.gigahertz == 0) return;
  const Target listed = Target::named(target.arch);
  target.units = device.units;
  target.gigahertz = device.gigahertz;
  if (device.backend == Backend::cuda && device.memory_gigahertz > 0) {
    constexpr double copy_share = 0.89;  // of the bus's peak, as measured on an H100
    target.gigabytes_per_second = copy_share * 2 * device.memory_gigahertz * device.bus_bits / 8;
  } else if (listed.bus_bits > 0 && device.bus_bits > 0) {
    // HIP's memory clock counts another number of transfers for each kind of memory.
    target.gigabytes_per_second = listed.gigabytes_per_second * device.bus_bits / listed.bus_bits;
  }
}

void calibrate(Target& target, const DeviceInfo& device, const Settings& settings) {
  const auto file = settings.database_file(target.arch);
  if (!file) return;
  Probes probes;
  try {
    probes = TuningDb(*file, TuningDb::Access::read).probes(device.model());
  } catch (const Error&) {
    return;  // the loader warns of this file
  }
  for (const char* name : {memory_probe, add_probe, multiply_probe}) {
    if (!std::isfinite(probes[name]) || probes[name] <= 0) return;
  }
  // NVIDIA's are fitted to sweeps, which says more than a copy does.
  if (target.backend == Backend::hip && probes[line_probe] >= 32 && probes[line_probe] <= 512) {
    target.line_bytes = unsigned(probes[line_probe]);
    if (probes[usable_cache_probe] > 0) target.keep_in_cache(probes[usable_cache_probe]);
  }
  target.units = device.units;
  target.gigabytes_per_second = probes[memory_probe];
  target.adds_per_clock = probes[add_probe] / target.gigahertz / target.units;
  target.multiplies_per_clock = probes[multiply_probe] / target.gigahertz / target.units;
}

}  // namespace nttforge
