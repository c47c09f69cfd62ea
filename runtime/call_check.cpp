#include "runtime/call_check.hpp"

#include <sys/uio.h>
#include <unistd.h>

namespace nttforge {
namespace {

template <class Void>
void check_pointer(const Pointer<Void>& pointer, std::string_view name, unsigned word_bytes,
                   Memory memory) {
  if (pointer.address == nullptr) fail("the call's `{}` is null", name);
  const bool limbs_of_wide_word = word_bytes > 8 && pointer.word_bytes == 8;
  if (pointer.word_bytes > 1 && pointer.word_bytes != word_bytes && !limbs_of_wide_word) {
    fail("the call's `{}` points to {}-bit words, and the plan's have {} bits", name,
         8 * pointer.word_bytes, 8 * word_bytes);
  }
  const unsigned alignment = std::min(word_bytes, memory == Memory::device ? 16U : 8U);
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

bool cpu_can_read(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

}  // namespace

std::optional<Extent> extent_of(const Transform& transform, const Call& call) {
  if (call.limbs.size() > transform.limbs.size())
    fail("the call lists {} limbs, and the plan has {}", call.limbs.size(), transform.limbs.size());
  for (const unsigned limb : call.limbs) {
    if (limb >= transform.limbs.size()) fail("the plan has no limb {}", limb);
  }
  const Extent& asked = transform.given_extent;
  const Extent extent{call.batch.value_or(asked.batch),
                      call.limbs.is_given() ? unsigned(call.limbs.size()) : asked.limbs,
                      call.in_stride != 0 ? call.in_stride : asked.in_stride,
                      call.out_stride != 0 ? call.out_stride : asked.out_stride};
  if (extent.batch == 0 || extent.limbs == 0) return std::nullopt;
  return checked_extent(transform.shape, extent);
}

void check_buffers(const Shape& shape, const Extent& extent, const Call& call, Memory memory) {
  check_pointer(call.in, "in", shape.words.bytes, memory);
  check_pointer(call.out, "out", shape.words.bytes, memory);
  check_overlap(shape, extent, call.in.address, call.out.address);
  if (shape.op == Op::multiply) {
    check_pointer(call.in2, "in2", shape.words.bytes, memory);
    check_overlap(shape, extent, call.in2.address, call.out.address);
  } else if (call.in2.address != nullptr) {
    fail("only multiply takes a second input");
  }
}

void check_memory(Device& device, const void* address, Memory memory, std::string_view name) {
  const Reach reach = device.reach_of(address);
  if (memory == Memory::host) {
    if (reach == Reach::device || reach == Reach::other_device)
      fail("{} is in a GPU's memory, and must be in the host's", name);
    return;
  }
  if (reach == Reach::other_device) fail("{} is on another GPU, which this one cannot reach", name);
  // Nor does a driver know the memory that a graph will allocate when it runs.
  const bool on_host = reach == Reach::host || (reach == Reach::unknown && cpu_can_read(address));
  if (on_host && !device.info().reads_pageable_memory)
    fail("{} is in the host's memory, and must be in the GPU's; execute_host takes host data",
         name);
}

}  // namespace nttforge
