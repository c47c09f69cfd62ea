#include "runtime/host_data/staging.hpp"

#include <cstring>

#include "generator/parallel.hpp"

namespace nttforge {
namespace {

// Small enough to stay in the CPU's cache between the two copies that each byte takes.
constexpr u64 piece_bytes = 2 << 20;

/// Calls copy(in_rows, in_piece, bytes) for each run that makes up a piece of the gapless image.
template <class Copy>
void for_each_run(const HostRows& rows, u64 first, u64 bytes, void* piece, Copy copy) {
  std::byte* row = rows.start + first / rows.row_bytes * rows.pitch;
  u64 column = first % rows.row_bytes;
  for (u64 done = 0;; row += rows.pitch, column = 0) {
    const u64 size = std::min(rows.row_bytes - column, bytes - done);
    copy(row + column, static_cast<std::byte*>(piece) + done, size);
    done += size;
    if (done == bytes) return;
  }
}

/// Deals the pieces of `total` bytes to the lanes: move(lane, first, bytes).
template <class Move>
void for_each_piece(Device& device, std::span<CopyLane> lanes, u64 total, Move move) {
  const u64 threads = std::min<u64>(lanes.size(), ceil_div(total, piece_bytes));
  on_threads(threads, [&](u64 thread) {
    CopyLane& lane = lanes[thread];
    if (!lane.pinned) lane = {device.create_stream(), device.allocate_pinned(piece_bytes)};
    for (u64 first = thread * piece_bytes; first < total; first += threads * piece_bytes) {
      stop_if_interrupted();
      move(lane, first, std::min(piece_bytes, total - first));
    }
  });
}

}  // namespace

HostRows HostRows::of(const void* buffer, const Strided& layout, unsigned word_bytes, u64 first,
                      u64 size) {
  Strided part = layout;
  part.batch = size;
  const HostRows rows{
      static_cast<std::byte*>(const_cast<void*>(buffer)) + layout.at(first, 0, 0) * word_bytes,
      part.rows(), part.tight_stride() * word_bytes, layout.stride * word_bytes};
  return rows.row_bytes == rows.pitch ? HostRows{rows.start, 1, rows.bytes(), rows.bytes()} : rows;
}

void upload_rows(Device& device, std::span<CopyLane> lanes, void* to, const HostRows& from) {
  for_each_piece(device, lanes, from.bytes(), [&](const CopyLane& lane, u64 first, u64 bytes) {
    for_each_run(from, first, bytes, lane.pinned.get(),
                 [](const void* row, void* piece, u64 size) { std::memcpy(piece, row, size); });
    device.copy(lane.stream.get(), Device::Direction::to_device,
                static_cast<std::byte*>(to) + first, lane.pinned.get(), bytes);
    device.synchronize(lane.stream.get());
  });
}

void download_rows(Device& device, std::span<CopyLane> lanes, const HostRows& to, void* from) {
  for_each_piece(device, lanes, to.bytes(), [&](const CopyLane& lane, u64 first, u64 bytes) {
    device.copy(lane.stream.get(), Device::Direction::to_host, lane.pinned.get(),
                static_cast<std::byte*>(from) + first, bytes);
    device.synchronize(lane.stream.get());
    for_each_run(to, first, bytes, lane.pinned.get(),
                 [](void* row, const void* piece, u64 size) { std::memcpy(row, piece, size); });
  });
}

}  // namespace nttforge
