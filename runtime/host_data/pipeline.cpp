#include "runtime/host_data/pipeline.hpp"

#include <cstring>

#include "generator/parallel.hpp"
#include "generator/problem/input_range.hpp"
#include "generator/reference/words.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_stations = 3;  // one going up, one at work, one coming down
constexpr unsigned max_lanes = 12;
constexpr u64 usual_part_bytes = 32 << 20;
constexpr u64 most_kept_bytes = 2 * usual_part_bytes;  // for each station, between calls
constexpr u64 strip_bytes = 2048;  // of a matrix's rows; the CPU gathers narrower strips slowly
constexpr u64 buffer_alignment = 256;
constexpr u64 spare_bytes = 4 * buffer_alignment;

/// Where the buffers of a part of the batch lie in a station's memory. The input is at its start.
struct PartLayout {
  Extent extent;  ///< With no padding.
  u64 in2 = 0;
  u64 out = 0;  ///< Only an LDE does not work in place.
  u64 workspace = 0;
  u64 bytes = 0;

  PartLayout(const LoadedPlan& plan, unsigned limbs, u64 batch) {
    const Shape& shape = plan.transform().shape;
    extent = checked_extent(shape, {batch, limbs});
    const auto place = [&](u64 size) {
      return std::exchange(bytes, bytes + ceil_div(size, buffer_alignment) * buffer_alignment);
    };
    const u64 input_bytes = input_of(shape, extent).span() * shape.words.bytes;
    place(input_bytes);
    if (shape.op == Op::multiply) in2 = place(input_bytes);
    if (shape.log_blowup > 0) out = place(input_bytes << shape.log_blowup);
    workspace = place(plan.route(out == 0).workspace_bytes(shape, extent));
  }
};

void check_values(const Transform& transform, const CheckedCall& checked) {
  const Call& call = checked.call;
  std::vector<Limb> limbs = call.limbs.empty() ? transform.limbs : std::vector<Limb>{};
  for (const unsigned limb : call.limbs) limbs.push_back(transform.limbs[limb]);
  const InputRange range(transform.shape, input_of(transform.shape, checked.extent), limbs);
  range.check_all(call.in.address, "the input");
  if (call.in2.address != nullptr) range.check_all(call.in2.address, "the second input");
}

/// Takes the members of the batch from `first` on up, through the plan, and down.
void run_part(const LoadedPlan& plan, const CheckedCall& whole, u64 first, u64 size, Device& device,
              Stream stream, std::byte* memory, std::span<CopyLane> lanes) {
  const Shape& shape = plan.transform().shape;
  const auto rows = [&](const void* buffer, const Strided& layout) {
    return HostRows::of(buffer, layout, shape.words.bytes, first, size);
  };
  const PartLayout part(plan, whole.extent.limbs, size);
  const Call call{
      .in = memory, .in2 = memory + part.in2, .out = memory + part.out, .limbs = whole.call.limbs};
  const Strided input = input_of(shape, whole.extent);
  upload_rows(device, lanes, memory, rows(whole.call.in.address, input));
  if (part.in2 != 0)
    upload_rows(device, lanes, memory + part.in2, rows(whole.call.in2.address, input));
  const Route& route = plan.route(part.out == 0);
  plan.launch_directly({call, part.extent, route, route.workspace_bytes(shape, part.extent)},
                       stream, device.identify(stream), memory + part.workspace);
  device.synchronize(stream);
  download_rows(device, lanes, rows(whole.call.out.address, output_of(shape, whole.extent)),
                memory + part.out);
}

}  // namespace

HostPipeline::HostPipeline(std::shared_ptr<Device> device)
    : device_(std::move(device)), lanes_(std::clamp(usable_cores(), max_stations, max_lanes)) {}

HostPipeline::Parts HostPipeline::cut(const LoadedPlan& plan, const CheckedCall& whole) const {
  const Shape& shape = plan.transform().shape;
  const u64 batch = whole.extent.batch;
  const u64 member_bytes =
      PartLayout(plan, whole.extent.limbs, buffer_alignment).bytes / buffer_alignment;
  const u64 strip = shape.layout == Layout::interleaved ? strip_bytes / shape.words.bytes : 1;
  const u64 size = std::min(batch, ceil_div(usual_part_bytes, member_bytes * strip) * strip);
  const u64 stations = std::min<u64>(max_stations, ceil_div(batch, size));

  u64 room = stations_.size() * station_bytes_;
  const u64 wanted = stations * (size * member_bytes + spare_bytes);
  if (wanted > room) room += device_->free_bytes() / 8 * 7;  // allocators round up
  if (wanted <= room) return {size, stations};
  const u64 members = std::max<u64>(1, room / (member_bytes + spare_bytes));
  return {std::max<u64>(1, members / stations), std::min(stations, members)};
}

void HostPipeline::equip(u64 stations, u64 bytes) {
  if (stations <= stations_.size() && bytes <= station_bytes_) return;
  stations_.clear();
  station_bytes_ = bytes;
  while (stations_.size() < stations)
    stations_.push_back({device_->create_stream(), device_->allocate_internal(bytes)});
}

void HostPipeline::run(const LoadedPlan& plan, const CheckedCall& given) {
  const Shape& shape = plan.transform().shape;
  Call call = given.call;
  const CheckedCall whole{call, given.extent, given.route, given.workspace_bytes};
  check_values(plan.transform(), whole);
  const Parts parts = cut(plan, whole);
  equip(parts.stations, PartLayout(plan, whole.extent.limbs, parts.size).bytes);

  // In place, an LDE's first parts would overwrite the input of its later ones.
  const u64 batch = whole.extent.batch;
  Words saved;
  if (shape.log_blowup > 0 && call.in.address == call.out.address && parts.size < batch) {
    saved = Words(input_of(shape, whole.extent).span(), shape.words.bytes);
    std::memcpy(saved.data(), call.in.address, saved.size_bytes());
    call.in = saved.data();  // `whole` refers to it
  }

  on_threads(parts.stations, [&](u64 index) {
    const Station& station = stations_[index];
    const u64 lanes = lanes_.size() / parts.stations;
    for (u64 first = index * parts.size; first < batch; first += parts.stations * parts.size) {
      run_part(plan, whole, first, std::min(parts.size, batch - first), *device_,
               station.stream.get(), static_cast<std::byte*>(station.memory.get()),
               std::span(lanes_).subspan(index * lanes, lanes));
    }
  });
  if (station_bytes_ > most_kept_bytes) stations_.clear();
}

}  // namespace nttforge
