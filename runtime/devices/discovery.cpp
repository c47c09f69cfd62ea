#include "runtime/devices/discovery.hpp"

#include "runtime/system/shared_library.hpp"

namespace nttforge {
namespace {

std::string hiding_variable(Backend backend) {
  // HIP heeds CUDA's variable too.
  for (const char* name : {"CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES"}) {
    if (const char* const value = std::getenv(name)) return formatted("{}={}", name, quote(value));
    if (backend != Backend::hip) break;
  }
  return "";
}

std::string_view bare_arch(const DeviceInfo& device) {
  return std::string_view(device.arch).substr(0, device.arch.find(':'));
}

/// Why a back end has no device, or nothing if nobody would expect one of it.
std::string reason_for_none(const BackendState& state) {
  const char* const vendor = state.backend == Backend::hip ? "AMD" : "NVIDIA";
  if (!state.devices.empty() || (!state.is_installed && !state.has_card)) return "";
  if (!state.is_installed)
    return formatted("there is an {} GPU, but its runtime is not installed: {}", vendor,
                     state.problem);
  if (!state.hidden_by.empty())
    return formatted("{} leaves no {} GPU visible", state.hidden_by, vendor);
  if (!state.has_card)
    return formatted("{}'s runtime is installed, but finds no GPU: {}", vendor, state.problem);
  return formatted("there is an {} GPU, but it cannot be opened: {}{}", vendor, state.problem,
                   state.backend == Backend::hip ? "; are you in the group `render`?" : "");
}

bool ought_to_open(const BackendState& state) {
  return state.devices.empty() && state.has_card && state.is_installed && state.hidden_by.empty();
}

std::vector<BackendState> inspect_gpu_backends() {
  return {inspect_backend(Backend::hip), inspect_backend(Backend::cuda)};
}

}  // namespace

BackendState inspect_backend(Backend backend) {
  BackendState state{backend};
  if (backend != Backend::host) {
    std::error_code ignored;
    state.has_card =
        std::filesystem::exists(backend == Backend::hip ? "/dev/kfd" : "/dev/nvidiactl", ignored);
    state.hidden_by = hiding_variable(backend);
  }
  try {
    state.devices = std::array{list_hip_devices, list_cuda_devices, list_host_devices}.at(
        std::size_t(backend))();
    if (state.devices.empty()) state.problem = "its runtime sees no device";
  } catch (const NotInstalled& error) {
    state.problem = error.what();
    state.is_installed = false;
  } catch (const Error& error) {
    state.problem = error.what();
  }
  return state;
}

std::vector<DeviceInfo> numbered_gpus(const std::vector<BackendState>& backends) {
  std::vector<DeviceInfo> all;
  for (const BackendState& state : backends) append(all, state.devices);
  return all;
}

std::optional<DeviceInfo> pick_gpu(const std::vector<BackendState>& backends, std::string_view arch,
                                   std::optional<unsigned> index, const Warn& warn) {
  const std::vector<DeviceInfo> all = numbered_gpus(backends);
  std::vector<DeviceInfo> matches = all;
  std::erase_if(matches,
                [&](const DeviceInfo& gpu) { return !arch.empty() && bare_arch(gpu) != arch; });
  sort_by(matches, [](const DeviceInfo& gpu) {
    return std::pair{!gpu.is_current, gpu.is_integrated};
  });

  // A card that is out of reach matters if it would have been the better choice.
  const bool has_good_match =
      !matches.empty() && (index || matches[0].is_current || !matches[0].is_integrated);
  for (const BackendState& state : backends) {
    const std::string reason = reason_for_none(state);
    if (has_good_match || reason.empty() ||
        (!arch.empty() && Target::named(arch).backend != state.backend))
      continue;
    if (matches.empty() && ought_to_open(state)) throw Error(reason);
    warn(arch.empty() && matches.empty() ? reason + ", so the CPU is used" : reason);
  }
  if (matches.empty()) return std::nullopt;
  if (!index) return matches[0];
  if (*index >= all.size())
    fail("there is no device {}: they are numbered 0 to {}", *index, all.size() - 1);
  if (!arch.empty() && bare_arch(all[*index]) != arch) {
    fail("device {} is a {}, not a {}; `nttforge devices` gives the numbers", *index,
         bare_arch(all[*index]), arch);
  }
  return all[*index];
}

std::optional<DeviceInfo> find_device(std::string_view arch, std::optional<unsigned> index,
                                      const Warn& warn) {
  std::optional<DeviceInfo> gpu;
  const Target wanted = Target::named(arch.empty() ? "host" : arch);
  if (arch.empty()) {
    gpu = pick_gpu(inspect_gpu_backends(), "", index, warn);
  } else if (wanted.backend != Backend::host) {
    // Only a number needs the other vendor's driver started.
    gpu = pick_gpu(index ? inspect_gpu_backends() : std::vector{inspect_backend(wanted.backend)},
                   wanted.arch, index, warn);
  }
  if (gpu && gpu->backend == Backend::hip) {
    if (const auto copies = loaded_libraries(hip_library_prefix); copies.size() > 1) {
      warn(formatted("this process has {} HIP runtimes, which share no streams or memory: {}",
                     copies.size(), fmt::join(copies, ", ")));
    }
  }
  if (gpu || wanted.backend != Backend::host) return gpu;
  if (index.value_or(0) != 0) fail("there is no device {}: only the CPU is here, as 0", *index);
  return list_host_devices()[0];
}

unsigned number_of(const DeviceInfo& device) {
  const std::size_t before =
      device.backend == Backend::cuda ? inspect_backend(Backend::hip).devices.size() : 0;
  return unsigned(before) + device.ordinal;
}

Target target_of(const DeviceInfo& device) {
  Target target = Target::named(device.arch);
  target.driver_major = device.driver_major;
  return target;
}

}  // namespace nttforge
