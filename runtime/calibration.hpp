// Puts a card's measured speeds in place of those of its family's best-known card.
#pragma once

#include "runtime/devices/device.hpp"
#include "runtime/settings.hpp"

namespace nttforge {

// The names of the probes that the cost model and the floors take.
inline constexpr const char* memory_probe = "copy, 16-byte accesses";  // GB/s
inline constexpr const char* add_probe = "32-bit adds";                // billions a second
inline constexpr const char* multiply_probe = "wide multiplies";
inline constexpr const char* line_probe = "line size";             // bytes
inline constexpr const char* usable_cache_probe = "usable cache";  // MB

using RatesBySize = std::map<u64, double>;

/// The longest run whose half is copied much more slowly, since the rest of each line is wasted.
u64 line_size(const RatesBySize& by_run);

/// The most live bytes that are copied clearly faster than memory allows, or 0.
u64 usable_cache(const RatesBySize& by_live_bytes, double memory_rate);

/// By the clocks, units and memory bus that the driver reports.
void scale_to_card(Target& target, const DeviceInfo& device);

/// Changes nothing unless `probe` has run on this model of card.
void calibrate(Target& target, const DeviceInfo& device, const Settings& settings);

}  // namespace nttforge
