#include "runtime/host_data/staging.hpp"

#include <bit>
#include <cstring>

#include "generator/parallel.hpp"

namespace nttforge {
namespace {

// Each portion costs a wait for the device, and a lane pins as much memory as its portion takes.
constexpr u64 least_portion_bytes = 1 << 20;
constexpr u64 most_portion_bytes = 8 << 20;

/// Calls copy(in_rows, in_portion, bytes) for each run that makes up a portion of the gapless
/// image.
template <class Copy>
void for_each_run(const HostRows& rows, u64 first, u64 bytes, void* portion, Copy copy) {
  std::byte* row = rows.start + first / rows.row_bytes * rows.pitch;
  u64 column = first % rows.row_bytes;
  for (u64 done = 0;; row += rows.pitch, column = 0) {
    const u64 size = std::min(rows.row_bytes - column, bytes - done);
    copy(row + column, static_cast<std::byte*>(portion) + done, size);
    done += size;
    if (done == bytes) return;
  }
}

/// Deals the portions of `total` bytes to the lanes: move(lane, first, bytes).
template <class Move>
void for_each_portion(Device& device, std::span<CopyLane> lanes, u64 total, Move move) {
  const u64 portion_bytes =
      std::clamp(std::bit_floor(total / lanes.size()), least_portion_bytes, most_portion_bytes);
  const u64 threads = std::min<u64>(lanes.size(), ceil_div(total, portion_bytes));
  on_threads(threads, [&](u64 thread) {
    CopyLane& lane = lanes[thread];
    if (!lane.stream) lane.stream = device.create_stream();
    if (lane.pinned_bytes < portion_bytes) {
      lane.pinned = device.allocate_pinned(portion_bytes);
      lane.pinned_bytes = portion_bytes;
    }
    for (u64 first = thread * portion_bytes; first < total; first += threads * portion_bytes) {
      stop_if_interrupted();
      move(lane, first, std::min(portion_bytes, total - first));
    }
  });
}

// Memory that was registered in parts may be pinned at one end only.
bool is_direct(Device& device, const HostRows& rows) {
  return rows.count == 1 && is_pinned(device, rows.start) &&
         is_pinned(device, rows.start + rows.bytes() - 1);
}

void copy_directly(Device& device, CopyLane& lane, Device::Direction direction, void* to,
                   const void* from, u64 bytes) {
  if (!lane.stream) lane.stream = device.create_stream();
  device.copy(lane.stream.get(), direction, to, from, bytes);
  device.synchronize(lane.stream.get());
}

}  // namespace

bool is_pinned(Device& device, const void* address) {
  return device.info().backend != Backend::host && device.reach_of(address) == Reach::both;
}

HostRows HostRows::of(const void* buffer, const Strided& layout, unsigned word_bytes, u64 first,
                      u64 size, u64 plane) {
  Strided part = layout;
  part.batch = size;
  part.planes = 1;
  const HostRows rows{static_cast<std::byte*>(const_cast<void*>(buffer)) +
                          layout.at(first, 0, plane * layout.points) * word_bytes,
                      part.rows(), part.tight_stride() * word_bytes, layout.stride * word_bytes};
  return rows.row_bytes == rows.pitch ? HostRows{rows.start, 1, rows.bytes(), rows.bytes()} : rows;
}

void upload_rows(Device& device, std::span<CopyLane> lanes, void* to, const HostRows& from) {
  if (is_direct(device, from))
    return copy_directly(device, lanes[0], Device::Direction::to_device, to, from.start,
                         from.bytes());
  for_each_portion(device, lanes, from.bytes(), [&](const CopyLane& lane, u64 first, u64 bytes) {
    for_each_run(from, first, bytes, lane.pinned.get(),
                 [](const void* row, void* portion, u64 size) { std::memcpy(portion, row, size); });
    device.copy(lane.stream.get(), Device::Direction::to_device,
                static_cast<std::byte*>(to) + first, lane.pinned.get(), bytes);
    device.synchronize(lane.stream.get());
  });
}

void download_rows(Device& device, std::span<CopyLane> lanes, const HostRows& to,
                   const void* from) {
  if (is_direct(device, to))
    return copy_directly(device, lanes[0], Device::Direction::to_host, to.start, from, to.bytes());
  for_each_portion(device, lanes, to.bytes(), [&](const CopyLane& lane, u64 first, u64 bytes) {
    device.copy(lane.stream.get(), Device::Direction::to_host, lane.pinned.get(),
                static_cast<const std::byte*>(from) + first, bytes);
    device.synchronize(lane.stream.get());
    for_each_run(to, first, bytes, lane.pinned.get(),
                 [](void* row, const void* portion, u64 size) { std::memcpy(row, portion, size); });
  });
}

}  // namespace nttforge
