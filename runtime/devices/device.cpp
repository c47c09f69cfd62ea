#include "runtime/devices/device.hpp"

#include "runtime/system/files.hpp"

namespace nttforge {
namespace {

bool has_card(Backend backend) {
  // Hiding the cards with these variables is a way to ask for none.
  const auto hidden = [](const char* variable) {
    const char* const value = std::getenv(variable);
    return value != nullptr && (*value == '\0' || *value == '-');
  };
  std::error_code ignored;
  if (backend == Backend::cuda) {
    return !hidden("CUDA_VISIBLE_DEVICES") && std::filesystem::exists("/dev/nvidiactl", ignored);
  }
  return backend == Backend::hip && !hidden("HIP_VISIBLE_DEVICES") &&
         std::filesystem::exists("/dev/kfd", ignored);
}

}  // namespace

std::shared_ptr<void> Device::allocate_internal(u64 bytes) {
  return {allocate(bytes), [alive = shared_from_this()](void* memory) { alive->release(memory); }};
}

BackendState inspect_backend(Backend backend) {
  BackendState state{backend, {}, {}, has_card(backend)};
  try {
    state.devices = std::array{list_hip_devices, list_cuda_devices, list_host_devices}.at(
        std::size_t(backend))();
    if (state.devices.empty()) state.problem = "its runtime sees no device";
  } catch (const Error& error) {
    state.problem = error.what();
  }
  return state;
}

std::optional<DeviceInfo> find_device(std::string_view arch, std::optional<unsigned> index) {
  const std::optional<Target> wanted =
      arch.empty() ? std::nullopt : std::optional(Target::named(arch));
  std::vector<DeviceInfo> matches;
  std::string unusable;
  for (const Backend backend : values_of<Backend>()) {
    const bool is_fallback = backend == Backend::host && !wanted;
    if (wanted ? backend != wanted->backend : is_fallback && !(matches.empty() && unusable.empty()))
      continue;
    const BackendState state = inspect_backend(backend);
    if (state.has_card && state.devices.empty()) {
      unusable = formatted("there is a {} card, but it cannot be opened: {}", name_of(backend),
                           state.problem);
    }
    for (const DeviceInfo& info : state.devices) {
      if (!wanted || info.arch.substr(0, info.arch.find(':')) == wanted->arch)
        matches.push_back(info);
    }
    const auto current = std::ranges::find_if(matches, &DeviceInfo::is_current);
    if (!index && current != matches.end()) return *current;
    if (index.value_or(0) < matches.size()) return matches[index.value_or(0)];
  }
  if (!matches.empty())
    fail("there is no device {}: they are numbered 0 to {}", *index, matches.size() - 1);
  if (!unusable.empty()) throw Error(unusable);
  return std::nullopt;
}

std::shared_ptr<Device> open_device(const DeviceInfo& info) {
  return std::array{open_hip_device, open_cuda_device, open_host_device}.at(
      std::size_t(info.backend))(info);
}

}  // namespace nttforge
