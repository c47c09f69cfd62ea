#pragma once

#include "runtime/devices/device.hpp"

namespace nttforge {

/// Reads a card's temperature in degrees Celsius. Empty if the reading fails.
using Thermometer = std::function<std::optional<double>()>;

/// Through NVML or AMD SMI. Without that library, it never gives a reading.
Thermometer thermometer_of(const DeviceInfo& device);

}  // namespace nttforge
