// Launches passes of two legs, whose blocks either wait for each other or come slab by slab.
#pragma once

#include "runtime/devices/device.hpp"

namespace nttforge {

/// A set of counters is zero between launches, so work that runs in turn may share one.
inline constexpr u64 counter_set_bytes = chunk_counters * sizeof(u32);

/// Sets `arguments.legs`.
void launch_two_legs(const Function& function, const Pass& pass, Stream stream,
                     PassArguments& arguments, void* counters);

}  // namespace nttforge
