#include "runtime/call_check.hpp"

#include <sys/uio.h>
#include <unistd.h>

namespace nttforge {
namespace {

constexpr u64 device_page_bytes = 2 << 20;  // drivers give out addresses in no smaller units
constexpr std::size_t no_item = ~std::size_t{0};

/// One buffer of a call.
struct Region {
  std::uintptr_t start;
  std::uintptr_t end;
  u64 pitch;
  u64 row_bytes;
  const char* member;
  std::size_t item;

  bool is_output() const { return member[0] == 'o'; }
  std::string name() const {
    return item == no_item ? formatted("the call's `{}`", member)
                           : formatted("item {}'s `{}`", item, member);
  }

  /// `later` starts within this one. It may yet lie in the padding, as other columns of a matrix
  /// do.
  bool meets(const Region& later) const {
    const u64 offset = (later.start - start) % pitch;
    return later.pitch != pitch || offset < row_bytes || offset + later.row_bytes > pitch;
  }
};

class Regions {
 public:
  Regions(const Shape& shape, const Extent& extent, Memory memory)
      : shape_(shape), extent_(extent), memory_(memory) {}

  void add(const Item& item, std::size_t index) {
    add(item.in, input_of(shape_, extent_), "in", index);
    add(item.out, output_of(shape_, extent_), "out", index);
    if (shape_.op == Op::multiply) {
      add(item.in2, second_input_of(shape_, extent_), "in2", index);
    } else if (item.in2.address != nullptr) {
      fail("only multiply takes a second input");
    }
  }

  void check(Device& device) {
    std::ranges::sort(all_, {}, &Region::start);
    for (auto first = all_.begin(); first != all_.end(); ++first) {
      for (auto later = first + 1; later != all_.end() && later->start < first->end; ++later)
        check_pair(*first, *later);
    }
    // Asking the driver takes longer than a small item's transform, so neighbours share an answer.
    for (u64 page = 0; const Region& region : all_) {
      if (region.start / device_page_bytes == page) continue;
      const auto* const address =
          reinterpret_cast<const void*>(region.start);  // NOLINT(*-int-to-ptr)
      const Reach reach = device.reach_of(address);
      if (reach == Reach::device && device.info().backend != Backend::host)
        page = region.start / device_page_bytes;
      if (reach != Reach::device || memory_ == Memory::host)
        check_memory(device, address, memory_, region.name());
    }
  }

 private:
  template <class Void>
  void add(const Pointer<Void>& pointer, const Strided& layout, const char* member,
           std::size_t item) {
    const unsigned bytes = shape_.words.bytes;
    const auto start = reinterpret_cast<std::uintptr_t>(pointer.address);
    const Region& region =
        all_.emplace_back(Region{start, start + layout.span() * bytes, layout.stride * bytes,
                                 layout.tight_stride() * bytes, member, item});
    if (start == 0) fail("{} is null", region.name());
    const bool quarters_of_wide_word = bytes > 8 && pointer.word_bytes == 8;
    if (pointer.word_bytes > 1 && pointer.word_bytes != bytes && !quarters_of_wide_word)
      fail("{} points to {}-bit words, and the plan's have {} bits", region.name(),
           8 * pointer.word_bytes, 8 * bytes);
    const unsigned alignment = std::min(bytes, memory_ == Memory::device ? 16U : 8U);
    if (start % alignment != 0) fail("{} is not aligned to {} bytes", region.name(), alignment);
  }

  void check_pair(const Region& first, const Region& later) const {
    if ((!first.is_output() && !later.is_output()) || !first.meets(later)) return;
    if (first.item != later.item) fail("{} overlaps {}", first.name(), later.name());
    if (first.start != later.start)
      fail("the output overlaps an input without starting where it does");
    if (!shape_.can_work_in_place())
      fail("a call cannot work in place with two layouts, or with a range of cosets");
    const bool is_second =
        first.member == std::string_view("in2") || later.member == std::string_view("in2");
    if (is_second && (shape_.in2_shared || shape_.in2_evaluated))
      fail("the output cannot overwrite a second input that is shared, or that holds evaluations");
    if (shape_.log_blowup > 0) return;
    if (extent_.in_stride != extent_.out_stride &&
        (extent_.batch > 1 || shape_.has_layout(Layout::interleaved) || !shape_.short_input))
      fail("in place, the input and output strides must be equal");
    if (shape_.short_input && extent_.limbs > 1)
      fail("in place, a short input can have only one limb");
  }

  const Shape& shape_;
  const Extent& extent_;
  Memory memory_;
  std::vector<Region> all_;
};

bool cpu_can_read(const void* address) {
  char byte = 0;
  const iovec to{&byte, 1};
  const iovec from{const_cast<void*>(address), 1};
  return process_vm_readv(getpid(), &to, 1, &from, 1, 0) == 1;
}

}  // namespace

std::optional<Extent> extent_of(const Transform& transform, const Call& call) {
  const std::size_t limbs = transform.limbs.size();
  if (call.limbs.size() > limbs)
    fail("the call lists {} limbs, and the plan has {}; items may be any number", call.limbs.size(),
         limbs);
  for (const unsigned limb : call.limbs) {
    if (limb >= limbs) fail("the plan has no limb {}", limb);
  }
  for (const Item& item : call.items) {
    if (item.limb >= limbs)
      fail("the plan has no limb {}, which item {} names", item.limb, &item - call.items.data());
  }
  Extent extent = transform.given_extent;
  if (call.limbs.is_given()) extent.limbs = unsigned(call.limbs.size());
  if (call.items.is_given()) {
    if (call.in.address != nullptr || call.in2.address != nullptr || call.out.address != nullptr ||
        call.limbs.is_given())
      fail("a call with items takes no `in`, `in2`, `out` or `limbs` of its own");
    extent.batch = 1;
    extent.limbs = call.items.empty() ? 0 : 1;
  }
  extent.batch = call.batch.value_or(extent.batch);
  if (call.in_stride != 0) extent.in_stride = call.in_stride;
  if (call.out_stride != 0) extent.out_stride = call.out_stride;
  if (extent.batch == 0 || extent.limbs == 0) return std::nullopt;
  return checked_extent(transform.shape, extent);
}

Integer shift_of(const Transform& transform, const Call& call) {
  const Limb& limb = transform.limbs[0];
  if (!call.shift) return limb.shift;
  if (!transform.shape.call_shift)
    fail("the call has a shift, and the plan was not made with shift-from call");
  const Integer shift =
      *call.shift < limb.modulus ? *call.shift : PrimeField(limb.modulus).reduce(*call.shift);
  if (shift == 0) fail("the shift is zero modulo {}", limb.modulus.to_string());
  return shift;
}

void check_buffers(Device& device, const Shape& shape, const Extent& extent, const Call& call,
                   Memory memory) {
  Regions regions(shape, extent, memory);
  if (!call.items.is_given()) regions.add({0, call.in, call.out, call.in2}, no_item);
  for (std::size_t i = 0; i < call.items.size(); ++i) regions.add(call.items[i], i);
  regions.check(device);
}

void check_memory(Device& device, const void* address, Memory memory, std::string_view name) {
  const Reach reach = device.reach_of(address);
  if (memory == Memory::host) {
    if (reach == Reach::device || reach == Reach::other_device)
      fail("{} is in a GPU's memory, and must be in the host's", name);
    return;
  }
  if (reach == Reach::other_device) fail("{} is on another GPU, which this one cannot reach", name);
  if (memory == Memory::either) return;
  // Nor does a driver know the memory that a graph will allocate when it runs.
  const bool on_host = reach == Reach::host || (reach == Reach::unknown && cpu_can_read(address));
  if (on_host && !device.info().reads_pageable_memory)
    fail("{} is in the host's memory, and must be in the GPU's; execute_host takes host data",
         name);
}

}  // namespace nttforge
