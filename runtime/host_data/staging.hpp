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

  /// The members `first` to `first + size` of a buffer's batch.
  static HostRows of(const void* buffer, const Strided& layout, unsigned word_bytes, u64 first,
                     u64 size);

  u64 bytes() const { return count * row_bytes; }
};

/// What one thread copies with. It is filled on first use.
struct CopyLane {
  std::shared_ptr<void> stream;
  std::shared_ptr<void> pinned;
};

/// Both use a thread for each lane, and return when the data has arrived.
void upload_rows(Device& device, std::span<CopyLane> lanes, void* to, const HostRows& from);
void download_rows(Device& device, std::span<CopyLane> lanes, const HostRows& to, void* from);

}  // namespace nttforge
