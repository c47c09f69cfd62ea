#include "runtime/host_data/pipeline.hpp"

#include <cstring>

#include "generator/parallel.hpp"
#include "generator/reference/words.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_stations = 3;  // one going up, one at work, one coming down
constexpr unsigned max_lanes = 16;
constexpr u64 usual_part_bytes = 32 << 20;
constexpr u64 strip_bytes = 2048;  // of a matrix's rows; the CPU gathers narrower strips slowly
constexpr u64 kept_share = 8;      // of the device's memory, between calls; mapping it anew is slow
constexpr u64 inline_check_bytes = 4 << 20;

/// An address that is only reckoned with.
std::byte* nowhere() {
  return reinterpret_cast<std::byte*>(alignof(std::max_align_t));  // NOLINT(*-int-to-ptr)
}

/// Counts the parts that have gone up, in their order.
class Uploads {
 public:
  /// Waits for all earlier parts. Returns false if one has failed.
  bool finish(u64 part) {
    for (u64 seen = 0; (seen = done_) < part;) done_.wait(seen);
    if (!done_.compare_exchange_strong(part, part + 1)) return false;
    done_.notify_all();
    return true;
  }

  void give_up() {
    done_ = ~u64{0};
    done_.notify_all();
  }

 private:
  std::atomic<u64> done_ = 0;
};

}  // namespace

HostPipeline::HostPipeline(std::shared_ptr<Device> device)
    : device_(std::move(device)), lanes_(std::clamp(usable_cores(), max_stations, max_lanes)) {}

HostPipeline::Parts HostPipeline::cut(const HostCall& call) const {
  const Shape& shape = call.shape();
  const u64 batch = call.batch();
  if (call.needs_one_part()) return {batch, 1};
  const auto bytes_of = [&](u64 size) { return call.part(0, size, nowhere()).bytes; };
  const u64 member_bytes = std::max<u64>(1, bytes_of(batch) / batch);
  const u64 strip = shape.has_layout(Layout::interleaved) ? strip_bytes / shape.words.bytes : 1;
  u64 size = call.prefers_one_part()
                 ? batch
                 : std::min(batch, ceil_div(usual_part_bytes, member_bytes * strip) * strip);
  const auto stations = [&] { return std::min<u64>(max_stations, ceil_div(batch, size)); };

  u64 room = stations_.size() * station_bytes_;
  if (stations() * bytes_of(size) > room)
    room += device_->free_bytes() / 8 * 7;  // allocators round up
  while (size > 1 && stations() * bytes_of(size) > room) size = size * 3 / 4;
  return {size, std::clamp<u64>(room / std::max<u64>(bytes_of(size), 1), 1, stations())};
}

void HostPipeline::equip(u64 stations, u64 bytes) {
  if (stations <= stations_.size() && bytes <= station_bytes_) return;
  stations_.clear();
  station_bytes_ = bytes;
  while (stations_.size() < stations)
    stations_.push_back({device_->create_stream(), device_->allocate_internal(bytes)});
}

void HostPipeline::run_parts(HostCall& call, const std::shared_future<void>& values_checked) {
  const Parts parts = cut(call);
  const u64 batch = call.batch();
  const u64 count = ceil_div(batch, parts.size);
  // The last part is shorter, but its schedule may need more workspace.
  equip(parts.stations,
        std::max({u64{1}, call.part(0, parts.size, nowhere()).bytes,
                  call.part(0, batch - (count - 1) * parts.size, nowhere()).bytes}));

  // In place, an LDE's parts go in an order in which each overwrites only input that has gone up.
  // The strips of a matrix whose stride changes have no such order.
  Words saved;
  if (count > 1 && call.overwrites_others() && call.shape().in_layout == Layout::interleaved) {
    values_checked.get();
    saved = Words(call.checked_bytes() / call.shape().words.bytes, call.shape().words.bytes);
    parallel_for(saved.size_bytes(), inline_check_bytes, [&](u64 first, u64 end) {
      std::memcpy(saved.data() + first, static_cast<const std::byte*>(call.input()) + first,
                  end - first);
    });
    call.read_from(saved.data());
  }

  Uploads uploads;
  const auto work = [&](u64 index) {
    const Station& station = stations_[index];
    const auto lanes = std::span(lanes_).subspan(index * (lanes_.size() / parts.stations),
                                                 lanes_.size() / parts.stations);
    for (u64 turn = index; turn < count; turn += parts.stations) {
      stop_if_interrupted();
      const u64 first = (call.goes_backwards() ? count - 1 - turn : turn) * parts.size;
      const HostCall::Part part = call.part(first, std::min(parts.size, batch - first),
                                            static_cast<std::byte*>(station.memory.get()));
      call.upload(part, lanes);
      if (!uploads.finish(turn)) return;
      // A refused call writes nothing that its caller can see.
      if (!call.stages_output()) values_checked.get();
      call.transform(part, station.stream.get());
      values_checked.get();
      call.download(part, lanes);
    }
  };
  on_threads(parts.stations, [&](u64 index) {
    try {
      work(index);
    } catch (...) {
      uploads.give_up();
      throw;
    }
  });
}

void HostPipeline::run(const LoadedPlan& plan, const CheckedCall& whole) {
  std::vector<HostCall> calls;
  if (!whole.call.items.is_given()) calls.emplace_back(plan, whole.call, whole.extent);
  for (const Item& item : whole.call.items) {
    calls.emplace_back(
        plan, Call{item.in, item.in2, item.out, {}, 0, 0, {&item.limb, 1}, whole.call.shift},
        whole.extent);
  }
  const auto check_values = [&, inherited = interruption] {
    interruption = inherited;
    for (const HostCall& call : calls) call.check_values();
  };
  // A large input is checked while it goes up.
  const bool is_small = calls.size() > 1 || calls[0].checked_bytes() < inline_check_bytes;
  if (is_small) check_values();
  const std::shared_future<void> values_checked =
      is_small ? std::async(std::launch::deferred, [] {})
               : std::async(std::launch::async, check_values);
  for (HostCall& call : calls) run_parts(call, values_checked);
  if (stations_.size() * station_bytes_ > device_->info().memory_bytes / kept_share)
    stations_.clear();
}

void HostPipeline::upload(void* to, const void* from, u64 bytes) {
  upload_rows(*device_, lanes_, to,
              {static_cast<std::byte*>(const_cast<void*>(from)), 1, bytes, bytes});
}

void HostPipeline::download(void* to, const void* from, u64 bytes) {
  download_rows(*device_, lanes_, {static_cast<std::byte*>(to), 1, bytes, bytes}, from);
}

}  // namespace nttforge
