#include "tools/bench/thermometer.hpp"

#include "runtime/system/shared_library.hpp"

namespace nttforge {
namespace {

std::optional<double> no_reading() { return std::nullopt; }

Thermometer nvml_thermometer(const std::string& pci_bus) {
  constexpr int die_sensor = 0;
  const SharedLibrary library({"libnvidia-ml.so.1"});
  const auto find = library.function<int(const char*, void**)>("nvmlDeviceGetHandleByPciBusId_v2");
  const auto read = library.function<int(void*, int, unsigned*)>("nvmlDeviceGetTemperature");
  void* card = nullptr;
  if (library.function<int()>("nvmlInit_v2")() != 0 || find(pci_bus.c_str(), &card) != 0)
    return no_reading;
  return [=] {
    unsigned degrees = 0;
    return read(card, die_sensor, &degrees) == 0 ? std::optional<double>(degrees) : std::nullopt;
  };
}

Thermometer amd_thermometer(const std::string& pci_bus) {
  // From amdsmi.h.
  constexpr u64 gpus_only = 2;
  constexpr std::array sensors{0, 1};  // the edge, which some cards lack, and the hot spot
  constexpr int current_value = 0;
  constexpr std::array address_shifts{16, 8, 3, 0};  // domain, bus, device and function

  const SharedLibrary library({"libamd_smi.so"}, rocm_places());
  const auto find = library.function<int(u64, void**)>("amdsmi_get_processor_handle_from_bdf");
  const auto read = library.function<int(void*, int, int, std::int64_t*)>("amdsmi_get_temp_metric");
  const auto fields = split(pci_bus, ":.");
  if (fields.size() != address_shifts.size()) return no_reading;
  u64 address = 0;
  for (std::size_t i = 0; i < fields.size(); ++i)
    address |= std::stoull(std::string(fields[i]), nullptr, 16) << address_shifts.at(i);
  void* card = nullptr;
  if (library.function<int(u64)>("amdsmi_init")(gpus_only) != 0 || find(address, &card) != 0)
    return no_reading;
  return [=]() -> std::optional<double> {
    for (std::int64_t degrees = 0; const int sensor : sensors) {
      if (read(card, sensor, current_value, &degrees) == 0) return double(degrees);
    }
    return std::nullopt;
  };
}

}  // namespace

Thermometer thermometer_of(const DeviceInfo& device) {
  if (device.backend == Backend::host) return no_reading;
  try {
    return device.backend == Backend::cuda ? nvml_thermometer(device.pci_bus)
                                           : amd_thermometer(device.pci_bus);
  } catch (const Error&) {
    return no_reading;
  }
}

}  // namespace nttforge
