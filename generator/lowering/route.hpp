#pragma once

#include "generator/lowering/pass.hpp"

namespace nttforge {

/// The workspace that a slice of a call may take: enough work to hide the gaps between launches.
inline constexpr u64 slice_bytes = 256 << 20;

enum class BufferRole { in, in2, out, workspace };

struct Launch {
  std::size_t pass;
  BufferRole from;
  BufferRole from2;  ///< Read only by the pass that joins two operands.
  BufferRole via;    ///< Holds the data between two legs.
  BufferRole to;
  bool is_of_second_operand = false;
};

/// The launches of one call, and the buffers that each reads and writes.
struct Route {
  std::vector<Launch> launches;
  bool copies_input = false;  ///< To the workspace, strides and all, before the first launch.
  std::optional<Layout> workspace{};  ///< Of what launches leave there.

  static Route of(const Shape& shape, const std::vector<Pass>& passes, bool in_place);

  /// How the workspace is laid out during a call.
  Strided workspace_layout(const Shape& shape, const Extent& extent) const;

  /// A large call goes through the workspace in slices of so many members of its batch.
  u64 slice(const Shape& shape, const Extent& extent, bool in_place) const;
  u64 workspace_bytes(const Shape& shape, const Extent& slice) const;
};

}  // namespace nttforge
