#include "runtime/devices/gpu_driver.hpp"

namespace nttforge {

GpuDriver::GpuDriver(Backend backend, const SharedLibrary& library) {
  const auto bind = [&]<class... Args>(Entry<Args...>& entry, const char* hip, const char* cuda) {
    entry = library.function<int(Args...)>(backend == Backend::hip ? hip : cuda);
  };
  bind(init, "hipInit", "cuInit");
  bind(version, "hipRuntimeGetVersion", "cuDriverGetVersion");
  bind(device_count, "hipGetDeviceCount", "cuDeviceGetCount");
  bind(error_text, "hipDrvGetErrorString", "cuGetErrorString");
  bind(allocate, "hipMalloc", "cuMemAlloc_v2");
  bind(release, "hipFree", "cuMemFree_v2");
  bind(allocate_pinned, "hipHostMalloc", "cuMemHostAlloc");
  bind(release_pinned, "hipHostFree", "cuMemFreeHost");
  bind(pci_bus_id, "hipDeviceGetPCIBusId", "cuDeviceGetPCIBusId");
  bind(memory_info, "hipMemGetInfo", "cuMemGetInfo_v2");
  bind(copy[0], "hipMemcpyHtoDAsync", "cuMemcpyHtoDAsync_v2");
  bind(copy[1], "hipMemcpyDtoHAsync", "cuMemcpyDtoHAsync_v2");
  bind(copy[2], "hipMemcpyDtoDAsync", "cuMemcpyDtoDAsync_v2");
  bind(fill, "hipMemsetD8Async", "cuMemsetD8Async");
  bind(load_module, "hipModuleLoadData", "cuModuleLoadData");
  bind(unload_module, "hipModuleUnload", "cuModuleUnload");
  bind(find_function, "hipModuleGetFunction", "cuModuleGetFunction");
  bind(launch, "hipModuleLaunchKernel", "cuLaunchKernel");
  bind(create_stream, "hipStreamCreateWithFlags", "cuStreamCreate");
  bind(destroy_stream, "hipStreamDestroy", "cuStreamDestroy_v2");
  bind(synchronize, "hipStreamSynchronize", "cuStreamSynchronize");
  bind(create_event, "hipEventCreateWithFlags", "cuEventCreate");
  bind(destroy_event, "hipEventDestroy", "cuEventDestroy_v2");
  bind(record_event, "hipEventRecord", "cuEventRecord");
  bind(query_event, "hipEventQuery", "cuEventQuery");
  bind(wait_for_event, "hipEventSynchronize", "cuEventSynchronize");
  bind(hold_back_stream, "hipStreamWaitEvent", "cuStreamWaitEvent");
  bind(elapsed, "hipEventElapsedTime", "cuEventElapsedTime");
  bind(begin_capture, "hipStreamBeginCapture", "cuStreamBeginCapture_v2");
  bind(end_capture, "hipStreamEndCapture", "cuStreamEndCapture");
  bind(exchange_capture_mode, "hipThreadExchangeStreamCaptureMode",
       "cuThreadExchangeStreamCaptureMode");
  bind(capture_info, "hipStreamGetCaptureInfo_v2", "cuStreamGetCaptureInfo_v2");
  bind(instantiate, "hipGraphInstantiateWithFlags", "cuGraphInstantiateWithFlags");
  bind(launch_graph, "hipGraphLaunch", "cuGraphLaunch");
  bind(destroy_graph, "hipGraphDestroy", "cuGraphDestroy");
  bind(destroy_executable, "hipGraphExecDestroy", "cuGraphExecDestroy");
  bind(create_user_object, "hipUserObjectCreate", "cuUserObjectCreate");
  bind(release_user_object, "hipUserObjectRelease", "cuUserObjectRelease");
  bind(retain_user_object, "hipGraphRetainUserObject", "cuGraphRetainUserObject");
}

void GpuDriver::check(int status, std::string_view doing) const {
  constexpr int out_of_memory = 2;         // in hip_runtime_api.h and cuda.h alike
  constexpr int misaligned_address = 716;  // CUDA's; see templates/pass/await.j2
  if (status == 0) return;
  const char* text = nullptr;
  error_text(status, &text);
  const std::string message =
      formatted("cannot {}: {} (error {})", doing, text != nullptr ? text : "unknown", status);
  if (status == out_of_memory) throw OutOfMemory(message);
  if (status == misaligned_address)
    fail<Error>("{}; a pass of two legs ends so if a block has waited in vain for another",
                message);
  throw Error(message);
}

std::string GpuDriver::pci_bus(int device) const {
  std::array<char, 32> text{};
  pci_bus_id(text.data(), text.size() - 1, device);  // a card with none has only no thermometer
  return text.data();
}

}  // namespace nttforge
