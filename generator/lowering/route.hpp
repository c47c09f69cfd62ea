#pragma once

#include "generator/lowering/pass.hpp"

namespace nttforge {

enum class BufferRole { in, in2, out, workspace };

struct Launch {
  std::size_t pass;
  BufferRole from;
  BufferRole from2;  ///< Read only by the pass that joins two operands.
  BufferRole via;    ///< Holds the data between two legs.
  BufferRole to;
};

/// The launches of one call, and the buffers that each reads and writes.
struct Route {
  std::vector<Launch> launches;
  bool copies_input = false;  ///< To the workspace, strides and all, before the first launch.

  static Route of(const Shape& shape, const std::vector<Pass>& passes, bool in_place);

  /// How the workspace is laid out during a call.
  Strided workspace_layout(const Shape& shape, const Extent& extent) const;
  u64 workspace_bytes(const Shape& shape, const Extent& extent) const;
};

}  // namespace nttforge
