// Finds the machine's devices, and picks one.
#pragma once

#include "runtime/devices/device.hpp"

namespace nttforge {

/// What one back end offers on this machine.
struct BackendState {
  Backend backend;
  std::vector<DeviceInfo> devices{};
  std::string problem{};     ///< Why there are no devices.
  bool has_card = false;     ///< The kernel's driver sees a card, whether or not it can be opened.
  bool is_installed = true;  ///< Its runtime library is there.
  std::string hidden_by{};   ///< A variable that narrows the visible cards, with its value.
};

BackendState inspect_backend(Backend backend);

/// The GPUs in the order that `nttforge devices` and `index` below number them: HIP's, then CUDA's.
std::vector<DeviceInfo> numbered_gpus(const std::vector<BackendState>& backends);

using Warn = std::function<void(const std::string&)>;

/// GPU number `index`, which must have `arch` if that is given. With no index, the one that the
/// thread has chosen, else the first discrete one, else the first, of those with `arch`.
///
/// Empty if there is none; `warn` then hears why, unless the machine shows no sign of a GPU. Throws
/// Error if there is a card that ought to open.
std::optional<DeviceInfo> pick_gpu(const std::vector<BackendState>& backends, std::string_view arch,
                                   std::optional<unsigned> index, const Warn& warn);

/// The same on this machine, but the CPU where `arch` is "host", or is empty and there is no GPU.
std::optional<DeviceInfo> find_device(
    std::string_view arch, std::optional<unsigned> index,
    const Warn& warn = [](const std::string&) {});

/// The `index` that finds this device again, in another process too.
unsigned number_of(const DeviceInfo& device);

/// The architecture's facts, with what this card's driver can load.
Target target_of(const DeviceInfo& device);

}  // namespace nttforge
