#include "generator/lowering/route.hpp"

namespace nttforge {

Route Route::of(const Shape& shape, const std::vector<Pass>& passes, bool in_place) {
  using enum BufferRole;
  // Data waits in the workspace until a later pass extends it, or while it would overwrite input.
  const auto extending =
      std::ranges::find_if(passes, [](const Pass& pass) { return pass.first().tile.extends; });
  auto first_to_output = std::size_t(extending == passes.end() ? 0 : extending - passes.begin());
  Route route;
  if (in_place && first_to_output == 0 && !passes[0].first().tile.runs_in_place()) {
    route.copies_input = passes[0].first().tile.extends;
    if (!route.copies_input) first_to_output = 1;
  }

  BufferRole from = route.copies_input ? workspace : in;
  BufferRole from2 = in2;
  for (std::size_t i = 0; i < passes.size(); ++i) {
    // The second operand goes first, since the output may be its buffer.
    if (passes[i].takes_each_operand(shape)) {
      route.launches.push_back({i, from2, from2, workspace, workspace});
      from2 = workspace;
    }
    const BufferRole via = i < first_to_output ? workspace : out;
    const BufferRole to = i + 1 == passes.size() ? out : via;
    route.launches.push_back({i, from, passes[i].first().joins ? from2 : from, via, to});
    from = to;
  }
  return route;
}

Strided Route::workspace_layout(const Shape& shape, const Extent& extent) const {
  Strided layout = input_of(shape, extent);
  if (!copies_input) layout.stride = layout.tight_stride();
  return layout;
}

u64 Route::workspace_bytes(const Shape& shape, const Extent& extent) const {
  const bool used =
      copies_input || std::ranges::count(launches, BufferRole::workspace, &Launch::via) > 0;
  return used ? workspace_layout(shape, extent).span() * shape.words.bytes : 0;
}

}  // namespace nttforge
