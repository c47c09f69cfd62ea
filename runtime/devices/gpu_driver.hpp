// HIP's module interface mirrors the CUDA driver's, so one table holds either.
#pragma once

#include "runtime/devices/device.hpp"
#include "runtime/system/shared_library.hpp"

namespace nttforge {

inline constexpr unsigned non_blocking_stream = 1;

/// The entry points that the two have in common. Each returns 0 or an error code.
class GpuDriver {
 public:
  GpuDriver(Backend backend, const SharedLibrary& library);

  void check(int status, std::string_view doing) const;
  std::string pci_bus(int device) const;

  template <class... Args>
  using Entry = int (*)(Args...);

  Entry<unsigned> init;
  Entry<int*> version, device_count;
  Entry<int, const char**> error_text;
  Entry<void**, std::size_t> allocate;
  Entry<void*> release, unload_module, destroy_stream, synchronize, destroy_event, query_event,
      wait_for_event, destroy_graph, destroy_executable;
  Entry<void**, std::size_t, unsigned> allocate_pinned;
  Entry<void*> release_pinned;
  Entry<char*, int, int> pci_bus_id;
  Entry<std::size_t*, std::size_t*> memory_info;
  std::array<Entry<void*, const void*, std::size_t, Stream>, 3> copy;  ///< By Device::Direction.
  Entry<void*, unsigned char, std::size_t, Stream> fill;
  Entry<void**, const void*> load_module;
  Entry<void**, void*, const char*> find_function;
  Entry<void*, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, Stream, void**,
        void**>
      launch;
  Entry<void**, unsigned> create_stream, create_event;
  Entry<void*, Stream> record_event, launch_graph;
  Entry<Stream, void*, unsigned> hold_back_stream;
  Entry<float*, void*, void*> elapsed;
  Entry<Stream, int> begin_capture;
  Entry<Stream, void**> end_capture;
  Entry<int*> exchange_capture_mode;
  Entry<Stream, int*, u64*, void**, void*, std::size_t*> capture_info;
  Entry<void**, void*, unsigned long long> instantiate;
  Entry<void**, void*, void (*)(void*), unsigned, unsigned> create_user_object;
  Entry<void*, unsigned> release_user_object;
  Entry<void*, void*, unsigned, unsigned> retain_user_object;
};

}  // namespace nttforge
