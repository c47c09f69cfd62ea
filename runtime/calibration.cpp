#include "runtime/calibration.hpp"

#include <cmath>

#include "tuning_db/tuning_db.hpp"

namespace nttforge {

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
  target.units = device.units;
  target.gigabytes_per_second = probes[memory_probe];
  target.adds_per_clock = probes[add_probe] / target.gigahertz / target.units;
  target.multiplies_per_clock = probes[multiply_probe] / target.gigahertz / target.units;
}

}  // namespace nttforge
