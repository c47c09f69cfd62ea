#include "python/array_layout.hpp"

namespace nttforge {
namespace {

constexpr unsigned widest_item = 8;

/// Takes the last axis away, if it has this size and no gaps.
bool take(std::vector<Axis>& axes, u64 size, u64 stride) {
  if (axes.empty() || u64(axes.back().size) != size) return false;
  if (size > 1 && u64(axes.back().stride) != stride) return false;
  axes.pop_back();
  return true;
}

/// The axes as one, if their steps are even and forward.
std::optional<Axis> merged(const std::vector<Axis>& axes) {
  Axis all{1, 0};
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->size == 1) continue;
    if (all.size == 1) all.stride = axis->stride;
    if (axis->stride <= 0 || axis->stride != all.size * all.stride) return std::nullopt;
    all.size *= axis->size;
  }
  return all;
}

bool is_empty(const std::vector<Axis>& axes) {
  return std::ranges::find(axes, 0, &Axis::size) != axes.end();
}

/// An empty array has no strides to speak of, but its other axes must still fit the plan.
std::optional<ArrayLayout> read_empty(const std::vector<Axis>& axes, u64 items,
                                      const Dimensions& plan, u64 points) {
  const std::size_t item_axes = items > 1 ? 1 : 0;
  const bool is_flat = axes.size() == 1 + item_axes;
  const std::size_t of_points =
      is_flat || plan.layout == Layout::interleaved ? 0 : axes.size() - 1 - item_axes;
  if (axes.size() <= item_axes || u64(axes[of_points].size) != (is_flat ? 0 : points))
    return std::nullopt;
  return ArrayLayout{0, 0};
}

/// `items` of the array make one word.
std::optional<ArrayLayout> read(std::vector<Axis> axes, u64 items, const Dimensions& plan,
                                u64 points, u64 limbs) {
  if (is_empty(axes)) return read_empty(axes, items, plan, points);
  if (limbs == 0) return std::nullopt;
  if (items > 1 && !take(axes, items, 1)) return std::nullopt;
  if (axes.size() == 1 && take(axes, plan.batch * limbs * points, items))
    return ArrayLayout{plan.batch, 0};

  const bool is_matrix = plan.layout == Layout::interleaved;
  if (is_matrix && (axes.empty() || axes.size() > 2 || u64(axes[0].size) != points))
    return std::nullopt;
  const u64 row = !is_matrix ? points : axes.size() == 2 ? axes[1].size : 1;
  if ((!is_matrix || axes.size() == 2) && !take(axes, row, items)) return std::nullopt;
  if (plan.limbs > 1 && !take(axes, limbs, points * items)) return std::nullopt;
  const std::optional<Axis> rows = merged(axes);
  if (!rows || rows->stride % items != 0) return std::nullopt;
  const u64 stride = rows->stride / items;
  return ArrayLayout{is_matrix ? row : rows->size, stride == row * limbs ? 0 : stride};
}

}  // namespace

ArrayLayout ArrayLayout::of(std::vector<Axis> axes, unsigned item_bytes, const Dimensions& plan,
                            u64 points, u64 limbs, std::string_view name) {
  if (plan.word_bytes <= widest_item && item_bytes != plan.word_bytes)
    fail("{} has {}-bit items, and the plan's words have {} bits", name, 8 * item_bytes,
         8 * plan.word_bytes);
  const u64 items = plan.word_bytes / item_bytes;
  if (const auto layout = read(axes, items, plan, points, limbs)) return *layout;

  std::vector<std::int64_t> shape(axes.size());
  std::ranges::transform(axes, shape.begin(), &Axis::size);
  std::string wanted = plan.layout == Layout::interleaved ? formatted("{}, batch", points)
                       : plan.limbs > 1 ? formatted("batch, {}, {}", limbs, points)
                                        : formatted("batch, {}", points);
  if (items > 1) wanted += formatted(", {}", items);
  fail("{} has the shape ({}); the plan takes ({}) in C order, with gaps only along the first axis",
       name, fmt::join(shape, ", "), wanted);
}

std::vector<u64> output_shape(std::vector<u64> shape, const Dimensions& plan) {
  const std::size_t from_end = plan.word_bytes > widest_item ? 2 : 1;
  if (shape.size() >= from_end) {
    shape[plan.layout == Layout::interleaved ? 0 : shape.size() - from_end] *=
        plan.output_points / plan.input_points;
  }
  return shape;
}

}  // namespace nttforge
