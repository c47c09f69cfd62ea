// Copies between any host memory and a device, through small pinned buffers.
#pragma once

#include <span>

#include "runtime/devices/device.hpp"

namespace nttforge {

/// Rows in host memory. On the device they lie with no gaps.
struct HostRows {
  std::byte* start;
  u64 count;
  u64 row_bytes;
  u64 pitch;

  /// The members `first` to `first + size` of a buffer's batch, in one of its planes.
  static HostRows of(const void* buffer, const Strided& layout, unsigned word_bytes, u64 first,
                     u64 size, u64 plane);

  u64 bytes() const { return count * row_bytes; }
};

/// What one thread copies with. It is filled on first use.
struct CopyLane {
  std::shared_ptr<void> stream;
  std::shared_ptr<void> pinned;
  u64 pinned_bytes = 0;
};

/// Whether the device copies to and from this host memory directly.
bool is_pinned(Device& device, const void* address);

/// Both return when the data has arrived. Unless it is pinned and has no gaps, they use a thread
/// for each lane.
void upload_rows(Device& device, std::span<CopyLane> lanes, void* to, const HostRows& from);
void download_rows(Device& device, std::span<CopyLane> lanes, const HostRows& to, const void* from);

}  // namespace nttforge
