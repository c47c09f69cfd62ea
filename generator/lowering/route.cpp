#include "generator/lowering/route.hpp"

namespace nttforge {
namespace {

// A matrix is cut far later, since strips of its columns are slower than whole rows.
constexpr u64 matrix_slice_bytes = 1 << 30;

}  // namespace

Route Route::of(const Shape& shape, const std::vector<Pass>& passes, bool in_place) {
  using enum BufferRole;
  // Data waits in the workspace until a later pass extends it, or while it would overwrite input.
  const auto reaches_output = [&](const Pass& pass) { return pass.reaches_output(shape); };
  auto first_to_output = std::size_t(std::ranges::find_if(passes, reaches_output) - passes.begin());
  Route route;
  if (in_place && first_to_output == 0 && !passes[0].first().tile.runs_in_place()) {
    route.copies_input = passes[0].first().tile.extends || shape.op == Op::reorder;
    if (!route.copies_input) first_to_output = 1;
  }

  BufferRole from = route.copies_input ? workspace : in;
  BufferRole from2 = in2;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    // The second operand goes first, since the output may be its buffer.
    const bool takes_each = passes[i].takes_each_operand(shape);
    if (takes_each) route.launches.push_back({i, from2, from2, workspace, workspace, true});
    if (takes_each) from2 = workspace;
    const BufferRole via = i < first_to_output ? workspace : out;
    const BufferRole to = i + 1 == passes.size() ? out : via;
    route.launches.push_back({i, from, passes[i].first().joins ? from2 : from, via, to});
    if (takes_each || via == workspace) route.workspace = passes[i].first().tile.layouts.out;
    from = to;
  }
  return route;
}

Strided Route::workspace_layout(const Shape& shape, const Extent& extent) const {
  if (copies_input) return input_of(shape, extent);
  Strided layout{workspace.value_or(shape.in_layout), pow2(shape.log_n),
                 shape.in2_shared ? 1 : extent.batch, extent.limbs, 0};
  layout.stride = layout.tight_stride();
  return layout;
}

u64 Route::workspace_bytes(const Shape& shape, const Extent& slice) const {
  return copies_input || workspace ? workspace_layout(shape, slice).span() * shape.words.bytes : 0;
}

u64 Route::slice(const Shape& shape, const Extent& extent, bool in_place) const {
  const bool is_matrix = shape.has_layout(Layout::interleaved);
  const u64 bytes = workspace_bytes(shape, extent);
  const u64 slices = ceil_div(bytes, is_matrix ? matrix_slice_bytes : slice_bytes);
  // In place, a strip of a matrix may overwrite the input of any other.
  if (slices <= 1 || shape.in2_shared || (is_matrix && in_place)) return extent.batch;
  const u64 unit = is_matrix ? cache_line_bytes / shape.words.bytes : 1;
  return std::min(extent.batch, ceil_div(extent.batch, slices * unit) * unit);
}

}  // namespace nttforge
