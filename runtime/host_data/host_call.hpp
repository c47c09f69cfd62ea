#pragma once

#include "runtime/host_data/staging.hpp"
#include "runtime/loaded_plan.hpp"

namespace nttforge {

/// A call with no items, some of whose buffers are on the host. Parts of its batch are copied to
/// and from a station's memory; buffers that are on the device are used where they lie.
class HostCall {
 public:
  /// Where a part's copies lie in a station's memory, and the call that then transforms them.
  struct Part {
    u64 first;
    u64 size;
    Call call{};
    std::byte* workspace = nullptr;
    u64 bytes = 0;
  };

  HostCall(const LoadedPlan& plan, const Call& call, const Extent& extent);

  const Shape& shape() const { return plan_.transform().shape; }
  u64 batch() const { return extent_.batch; }

  /// Throws InvalidInput if an input on the host holds a value that is out of range.
  void check_values() const;
  u64 checked_bytes() const;
  bool stages_output() const { return out_is_staged_; }

  /// Whether cutting it would only slow its copies, or cannot be done.
  bool prefers_one_part() const;
  bool needs_one_part() const { return !out_is_staged_ && (shape().by_coset || !in_is_staged_); }

  /// Whether a part's output may lie on the input of other parts, and if so whether they come
  /// later.
  bool overwrites_others() const;
  bool goes_backwards() const { return extent_.out_stride > extent_.in_stride; }

  /// Reads the input from `copy` from now on.
  void read_from(const void* copy) { call_.in = copy; }
  const void* input() const { return call_.in.address; }

  Part part(u64 first, u64 size, std::byte* memory) const;
  void upload(const Part& part, std::span<CopyLane> lanes) const;
  void transform(const Part& part, Stream stream) const;
  void download(const Part& part, std::span<CopyLane> lanes) const;

 private:
  bool is_staged(const void* address) const;

  const LoadedPlan& plan_;
  Call call_;
  Extent extent_;
  bool in_is_staged_ = is_staged(call_.in.address);
  bool in2_is_staged_ = is_staged(call_.in2.address);
  bool out_is_staged_ = is_staged(call_.out.address);
};

}  // namespace nttforge
