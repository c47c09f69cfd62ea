#pragma once

#include "runtime/devices/device.hpp"

namespace nttforge {

/// The CPU, with a GPU's hazards. Streams are lazy: their work runs only while the host waits, and
/// then by turns, a step of each. As with CUDA, a destroyed stream's handle is reused at once, and
/// `release` waits for every stream. The test fails if a kernel meets freed memory or code, or if
/// two that could run together have the same counters.
std::shared_ptr<Device> open_stand_in_device();

/// Means another stream on each thread, in CUDA, HIP and the stand-in.
inline auto* const per_thread_stream = reinterpret_cast<Stream>(2);  // NOLINT(*-int-to-ptr)

}  // namespace nttforge
