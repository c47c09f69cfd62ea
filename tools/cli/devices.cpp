#include "runtime/compilers/compiler.hpp"
#include "runtime/devices/discovery.hpp"
#include "tools/cli/commands.hpp"

namespace nttforge {
namespace {

std::string compiler_state(const BackendState& state) {
  constexpr std::array usual_arch{"gfx1100", "sm_90", "host"};
  try {
    const Target target = state.devices.empty()
                              ? Target::named(usual_arch.at(std::size_t(state.backend)))
                              : target_of(state.devices[0]);
    return Compiler::of(target)->version();
  } catch (const Error& error) {
    return formatted("none: {}", error.what());
  }
}

}  // namespace

int devices_command() {
  unsigned gpus = 0;
  for (const Backend backend : values_of<Backend>()) {
    const BackendState state = inspect_backend(backend);
    print_line("{}\n  compiler  {}", name_of(backend), compiler_state(state));
    if (state.devices.empty())
      print_line("  device    none{}: {}", state.has_card ? " that opens" : "", state.problem);
    for (const DeviceInfo& device : state.devices) {
      print_line("  device {}  {}: {}, {}, {}{}", backend == Backend::host ? 0 : gpus++,
                 device.arch, device.model(), size_text(device.memory_bytes), device.driver,
                 device.is_integrated ? ", integrated" : "");
    }
  }
  return 0;
}

}  // namespace nttforge
