// A HIP runtime that runs no kernel. FAKE_HIP lists its devices, as in "gfx1036i,gfx1100", where an
// "i" marks integrated graphics. FAKE_HIP_ALLOCATIONS limits those that succeed.
#include <array>
#include <cstdlib>
#include <cstring>
#include <sstream>
#include <vector>

namespace {

constexpr int out_of_memory = 2;
constexpr int no_device = 100;

thread_local int current_device = 0;
thread_local int last_error = 0;  // kept until it is taken, as in HIP 7

int failure(int status) { return last_error = status; }

std::vector<std::string> devices() {
  const char* const listed = std::getenv("FAKE_HIP");
  std::istringstream list(listed != nullptr ? listed : "gfx1100");
  std::vector<std::string> names;
  for (std::string name; std::getline(list, name, ',');) names.push_back(name);
  return names;
}

}  // namespace

#define SUCCEEDS(name) \
  int name() { return 0; }

extern "C" {

int hipGetDeviceCount(int* count) {
  *count = int(devices().size());
  return *count > 0 ? 0 : failure(no_device);
}

int hipRuntimeGetVersion(int* version) {
  *version = 60'300'000;
  return 0;
}

int hipGetDevicePropertiesR0600(char* properties, int device) {
  std::string arch = devices().at(device);
  const std::array<int, 3> units_to_integrated{48, 0, arch.back() == 'i' ? 1 : 0};
  if (arch.back() == 'i') arch.pop_back();
  std::memcpy(properties, "Fake Radeon", sizeof "Fake Radeon");
  std::memcpy(properties + 388, units_to_integrated.data(), sizeof units_to_integrated);
  std::memcpy(properties + 1160, arch.c_str(), arch.size() + 1);
  return 0;
}

int hipMalloc(void** memory, std::size_t /*bytes*/) {
  static int made = 0;
  const char* const most = std::getenv("FAKE_HIP_ALLOCATIONS");
  *memory = &made;
  return most != nullptr && made++ < std::atoi(most) ? 0 : failure(out_of_memory);
}

int hipGetDevice(int* device) { return *device = current_device, 0; }
int hipSetDevice(int device) { return current_device = device, 0; }
int hipPeekAtLastError() { return last_error; }
int hipGetLastError() {
  const int error = last_error;
  last_error = 0;
  return error;
}

// clang-format off
SUCCEEDS(hipInit) SUCCEEDS(hipDrvGetErrorString) SUCCEEDS(hipFree) SUCCEEDS(hipHostMalloc) SUCCEEDS(hipHostFree)
SUCCEEDS(hipDeviceGetPCIBusId) SUCCEEDS(hipMemGetInfo) SUCCEEDS(hipMemcpyHtoDAsync) SUCCEEDS(hipMemcpyDtoHAsync)
SUCCEEDS(hipMemcpyDtoDAsync) SUCCEEDS(hipMemsetD8Async) SUCCEEDS(hipModuleLoadData) SUCCEEDS(hipModuleUnload)
SUCCEEDS(hipModuleGetFunction) SUCCEEDS(hipModuleLaunchKernel) SUCCEEDS(hipStreamCreateWithFlags)
SUCCEEDS(hipStreamDestroy) SUCCEEDS(hipStreamSynchronize) SUCCEEDS(hipEventCreateWithFlags) SUCCEEDS(hipEventDestroy)
SUCCEEDS(hipEventRecord) SUCCEEDS(hipEventQuery) SUCCEEDS(hipEventSynchronize) SUCCEEDS(hipStreamWaitEvent)
SUCCEEDS(hipEventElapsedTime) SUCCEEDS(hipStreamBeginCapture) SUCCEEDS(hipStreamEndCapture)
SUCCEEDS(hipThreadExchangeStreamCaptureMode) SUCCEEDS(hipStreamGetCaptureInfo_v2) SUCCEEDS(hipGraphInstantiateWithFlags)
SUCCEEDS(hipGraphLaunch) SUCCEEDS(hipGraphDestroy) SUCCEEDS(hipGraphExecDestroy) SUCCEEDS(hipUserObjectCreate)
SUCCEEDS(hipUserObjectRelease) SUCCEEDS(hipGraphRetainUserObject) SUCCEEDS(hipPointerGetAttributes)
// clang-format on
}
