#include "runtime/loaded_plan.hpp"

namespace nttforge {
namespace {

// HIP counts a launch's threads in 32 bits, and CUDA its blocks in 31. A chain may double them.
constexpr unsigned log_max_threads = 29;

template <class Void>
void check_pointer(const Pointer<Void>& pointer, std::string_view name, unsigned word_bytes,
                   LoadedPlan::Memory memory) {
  if (pointer.address == nullptr) fail("the call's `{}` is null", name);
  const bool limbs_of_wide_word = word_bytes > 8 && pointer.word_bytes == 8;
  if (pointer.word_bytes > 1 && pointer.word_bytes != word_bytes && !limbs_of_wide_word) {
    fail("the call's `{}` points to {}-bit words, and the plan's have {} bits", name,
         8 * pointer.word_bytes, 8 * word_bytes);
  }
  const unsigned alignment = std::min(word_bytes, memory == LoadedPlan::Memory::device ? 16U : 8U);
  if (reinterpret_cast<std::uintptr_t>(pointer.address) % alignment != 0) {
    fail("the call's `{}` is not aligned to {} bytes", name, alignment);
  }
}

void check_overlap(const Shape& shape, const Extent& extent, const void* input,
                   const void* output) {
  if (input == output) {
    if (shape.log_blowup == 0 && extent.in_stride != extent.out_stride) {
      fail("in place, the input and output strides must be equal");
    }
    return;
  }
  const Strided in = input_of(shape, extent);
  const Strided out = output_of(shape, extent);
  const auto from = reinterpret_cast<std::uintptr_t>(input);
  const auto to = reinterpret_cast<std::uintptr_t>(output);
  const u64 bytes = shape.words.bytes;
  if (from + in.span() * bytes <= to || to + out.span() * bytes <= from) return;
  // Each may lie in the other's padding, as different columns of one matrix do.
  const u64 pitch = in.stride * bytes;
  const u64 offset = (to % pitch + pitch - from % pitch) % pitch;
  if (in.stride != out.stride || offset < in.tight_stride() * bytes ||
      offset + out.tight_stride() * bytes > pitch) {
    fail("the output overlaps an input without starting where it does");
  }
}

}  // namespace

LoadedPlan::LoadedPlan(const Engine& engine, Transform transform, Choice choice,
                       std::vector<std::shared_ptr<Function>> functions)
    : device_(engine.device()),
      transform_(std::move(transform)),
      choice_(std::move(choice)),
      passes_(lower(transform_.shape, engine.target(), choice_.schedule)),
      functions_(std::move(functions)),
      out_of_place_(Route::of(transform_.shape, passes_, false)),
      in_place_(Route::of(transform_.shape, passes_, true)),
      tables_(engine, transform_, passes_, *functions_.back()),
      counters_(engine, passes_) {}

CheckedCall LoadedPlan::measure(const Call& call) const {
  if (call.limbs.size() > transform_.limbs.size()) {
    fail("the call lists {} limbs, and the plan has {}", call.limbs.size(),
         transform_.limbs.size());
  }
  for (const unsigned limb : call.limbs) {
    if (limb >= transform_.limbs.size()) fail("the plan has no limb {}", limb);
  }
  const auto stride = [](u64 given, const Strided& planned) {
    return given != 0 || planned.stride == planned.tight_stride() ? given : planned.stride;
  };
  const Extent extent = checked_extent(
      transform_.shape,
      {call.batch != 0 ? call.batch : transform_.extent.batch,
       call.limbs.empty() ? transform_.extent.limbs : unsigned(call.limbs.size()),
       stride(call.in_stride, transform_.input()), stride(call.out_stride, transform_.output())});
  const bool in_place = call.out.address != nullptr && call.out.address == call.in.address;
  return {call, extent, route(in_place), route(in_place).workspace_bytes(transform_.shape, extent)};
}

CheckedCall LoadedPlan::check(const Call& call, Memory memory) const {
  const Shape& shape = transform_.shape;
  CheckedCall checked = measure(call);
  check_pointer(call.in, "in", shape.words.bytes, memory);
  check_pointer(call.out, "out", shape.words.bytes, memory);
  check_overlap(shape, checked.extent, call.in.address, call.out.address);
  if (shape.op == Op::multiply) {
    check_pointer(call.in2, "in2", shape.words.bytes, memory);
    check_overlap(shape, checked.extent, call.in2.address, call.out.address);
  } else if (call.in2.address != nullptr) {
    fail("only multiply takes a second input");
  }
  return checked;
}

void LoadedPlan::launch(const CheckedCall& checked, Stream stream, void* workspace) const {
  if (checked.route.copies_input) {
    device_->copy(stream, Device::Direction::within, workspace, checked.call.in.address,
                  checked.workspace_bytes);
  }
  launch_steps(checked, checked.route.launches, stream, workspace);
}

void LoadedPlan::launch_steps(const CheckedCall& checked, std::span<const Launch> steps,
                              Stream stream, void* workspace) const {
  const auto& [call, extent, route, workspace_bytes] = checked;
  const Shape& shape = transform_.shape;
  // By BufferRole. No launch writes to the first two.
  const std::array<void*, 4> bases{const_cast<void*>(call.in.address),
                                   const_cast<void*>(call.in2.address), call.out.address,
                                   workspace};
  const std::array<u64, 4> strides{extent.in_stride, extent.in_stride, extent.out_stride,
                                   route.workspace_layout(shape, extent).stride};
  const auto stride = [&](BufferRole role) { return strides[std::size_t(role)]; };
  const auto address = [&](BufferRole role, u64 first) -> void* {
    const u64 offset = shape.layout == Layout::contiguous ? first * stride(role) : first;
    return static_cast<std::byte*>(bases[std::size_t(role)]) + offset * shape.words.bytes;
  };

  void* const counters = counters_.claim(stream, call.out.address);
  PassArguments arguments;
  arguments.limb_count = extent.limbs;
  for (const auto& [index, from, from2, via, to] : steps) {
    const Pass& pass = passes_[index];
    for (unsigned place = 0; place < extent.limbs; ++place) {
      const unsigned limb = call.limbs.empty() ? place : call.limbs[place];
      arguments.limbs[place] = {transform_.limbs[limb].modulus.words[0], tables_.of(index, limb)};
    }
    const u64 limbs_in_row = pass.is_chained() ? extent.limbs : 1;
    const u64 most = std::max<u64>(
        1, ((u64{pass.schedule.elements} << log_max_threads) >> shape.log_out()) / limbs_in_row);
    for (u64 first = 0; first < extent.batch; first += most) {
      const u64 batch = std::min(most, extent.batch - first);
      arguments.in = {address(from, first), stride(from)};
      arguments.in2 = {address(from2, first), stride(from2)};
      arguments.via = {address(via, first), stride(via)};
      arguments.out = {address(to, first), stride(to)};
      arguments.batch = u32(batch);
      arguments.limb_tiles = u32(pass.blocks(batch));
      if (pass.is_chained()) {
        launch_chain(*functions_[index], pass, stream, arguments, counters);
      } else {
        functions_[index]->launch(stream, {arguments.limb_tiles, extent.limbs}, &arguments);
      }
    }
  }
}

}  // namespace nttforge
