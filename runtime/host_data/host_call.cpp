#include "runtime/host_data/host_call.hpp"

#include "generator/problem/input_range.hpp"

namespace nttforge {
namespace {

constexpr u64 buffer_alignment = 256;

}  // namespace

HostCall::HostCall(const LoadedPlan& plan, const Call& call, const Extent& extent)
    : plan_(plan), call_(call), extent_(extent) {
  if (shape().op == Op::multiply && !shape().in2_shared && in_is_staged_ != in2_is_staged_)
    fail("the two inputs must both be on the host, or both on the device");
  for (const void* address :
       {call.in.address, call.in2.address, static_cast<const void*>(call.out.address)}) {
    if (!is_staged(address) &&
        reinterpret_cast<std::uintptr_t>(address) % std::min(shape().words.bytes, 16U) != 0)
      fail("a buffer on the device is not aligned to 16 bytes");
  }
}

bool HostCall::is_staged(const void* address) const {
  return address != nullptr && plan_.device().reach_of(address) != Reach::device;
}

u64 HostCall::checked_bytes() const {
  return in_is_staged_ ? input_of(shape(), extent_).span() * shape().words.bytes : 0;
}

void HostCall::check_values() const {
  const Transform& transform = plan_.transform();
  std::vector<Limb> limbs = call_.limbs.empty() ? transform.limbs : std::vector<Limb>{};
  for (const unsigned limb : call_.limbs) limbs.push_back(transform.limbs[limb]);
  if (in_is_staged_)
    InputRange(shape(), input_of(shape(), extent_), limbs).check_all(call_.in.address, "the input");
  if (in2_is_staged_)
    InputRange(shape(), second_input_of(shape(), extent_), limbs)
        .check_all(call_.in2.address, "the second input");
}

// A strip of a matrix has gaps, and so could not be copied directly.
bool HostCall::prefers_one_part() const {
  const auto is_direct_matrix = [&](const void* address, const Strided& layout) {
    return layout.layout == Layout::interleaved &&
           (!is_staged(address) ||
            (layout.stride == layout.tight_stride() && is_pinned(plan_.device(), address)));
  };
  return is_direct_matrix(call_.in.address, input_of(shape(), extent_)) ||
         is_direct_matrix(call_.out.address, output_of(shape(), extent_));
}

bool HostCall::overwrites_others() const {
  return call_.in.address == call_.out.address && extent_.in_stride != extent_.out_stride;
}

HostCall::Part HostCall::part(u64 first, u64 size, std::byte* memory) const {
  Part part{first, size, call_};
  const Extent tight = plan_.transform().resized(size, extent_.limbs).extent;
  const auto place = [&](u64 bytes) {
    return memory + std::exchange(part.bytes, part.bytes + ceil_div(bytes, buffer_alignment) *
                                                               buffer_alignment);
  };
  const auto locate = [&](const void* buffer, bool staged, auto layout_of) -> void* {
    if (staged) return place(layout_of(shape(), tight).span() * shape().words.bytes);
    const Strided layout = layout_of(shape(), extent_);
    return static_cast<std::byte*>(const_cast<void*>(buffer)) +
           layout.at(layout.batch == 1 ? 0 : first, 0, 0) * shape().words.bytes;
  };
  void* const in = locate(call_.in.address, in_is_staged_, input_of);
  const bool works_in_place =
      in_is_staged_ && out_is_staged_ && shape().has_alike_sides() && shape().op != Op::reorder;
  part.call.in = in;
  if (shape().op == Op::multiply)
    part.call.in2 = locate(call_.in2.address, in2_is_staged_, second_input_of);
  part.call.out = works_in_place ? in : locate(call_.out.address, out_is_staged_, output_of);
  part.call.batch = size;
  part.call.in_stride = (in_is_staged_ ? tight : extent_).in_stride;
  part.call.out_stride = (out_is_staged_ ? tight : extent_).out_stride;
  part.workspace = place(plan_.serving(part.call).measure(part.call)->workspace_bytes());
  return part;
}

void HostCall::upload(const Part& part, std::span<CopyLane> lanes) const {
  const auto send = [&](const void* to, const void* from, const Strided& layout) {
    const bool is_one = layout.batch == 1;
    upload_rows(plan_.device(), lanes, const_cast<void*>(to),
                HostRows::of(from, layout, shape().words.bytes, is_one ? 0 : part.first,
                             is_one ? 1 : part.size, 0));
  };
  if (in_is_staged_) send(part.call.in.address, call_.in.address, input_of(shape(), extent_));
  if (in2_is_staged_)
    send(part.call.in2.address, call_.in2.address, second_input_of(shape(), extent_));
}

void HostCall::transform(const Part& part, Stream stream) const {
  const LoadedPlan& serving = plan_.serving(part.call);
  serving.launch_directly(*serving.measure(part.call), stream, plan_.device().identify(stream),
                          part.workspace);
  plan_.device().synchronize(stream);
}

void HostCall::download(const Part& part, std::span<CopyLane> lanes) const {
  for (u64 plane = 0; plane < extent_.cosets && out_is_staged_; ++plane) {
    const HostRows rows = HostRows::of(call_.out.address, output_of(shape(), extent_),
                                       shape().words.bytes, part.first, part.size, plane);
    download_rows(plan_.device(), lanes, rows,
                  static_cast<std::byte*>(part.call.out.address) + plane * rows.bytes());
  }
}

}  // namespace nttforge
