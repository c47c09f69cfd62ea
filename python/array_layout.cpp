#include "python/array_layout.hpp"

#include <numeric>

namespace nttforge {
namespace {

constexpr unsigned widest_item = 8;

/// Takes the last axis away, if it has this size and no gaps.
bool take(std::vector<ArrayAxis>& axes, u64 size, u64 stride) {
  if (axes.empty() || u64(axes.back().size) != size) return false;
  if (size > 1 && u64(axes.back().stride) != stride) return false;
  axes.pop_back();
  return true;
}

/// The axes as one, if their steps are even and forward.
std::optional<ArrayAxis> merged(const std::vector<ArrayAxis>& axes) {
  ArrayAxis all{1, 0};
  for (auto axis = axes.rbegin(); axis != axes.rend(); ++axis) {
    if (axis->size == 1) continue;
    if (all.size == 1) all.stride = axis->stride;
    if (axis->stride <= 0 || axis->stride != all.size * all.stride) return std::nullopt;
    all.size *= axis->size;
  }
  return all;
}

bool is_empty(const std::vector<ArrayAxis>& axes) {
  return std::ranges::find(axes, 0, &ArrayAxis::size) != axes.end();
}

/// An empty array has no strides to speak of, but its other axes must still fit the plan.
std::optional<ArrayLayout> read_empty(const std::vector<ArrayAxis>& axes, u64 items,
                                      const Side& side) {
  const std::size_t item_axes = items > 1 ? 1 : 0;
  const bool is_flat = axes.size() == 1 + item_axes;
  const std::size_t of_points =
      is_flat || side.layout == Layout::interleaved ? 0 : axes.size() - 1 - item_axes;
  if (axes.size() <= item_axes || u64(axes[of_points].size) != (is_flat ? 0 : side.points))
    return std::nullopt;
  return ArrayLayout{0, 0};
}

/// `items` of the array make one word.
std::optional<ArrayLayout> read(std::vector<ArrayAxis> axes, u64 items, const Side& side) {
  if (is_empty(axes)) return read_empty(axes, items, side);
  if (side.limbs == 0) return std::nullopt;
  if (items > 1 && !take(axes, items, 1)) return std::nullopt;
  if (axes.size() == 1 && take(axes, side.flat_batch * side.limbs * side.points, items))
    return ArrayLayout{side.flat_batch, 0};

  const bool is_matrix = side.layout == Layout::interleaved;
  if (is_matrix && (axes.empty() || axes.size() > 2 || u64(axes[0].size) != side.points))
    return std::nullopt;
  const u64 row = !is_matrix ? side.points : axes.size() == 2 ? axes[1].size : 1;
  if ((!is_matrix || axes.size() == 2) && !take(axes, row, items)) return std::nullopt;
  if (side.has_limb_axis && !take(axes, side.limbs, side.points * items)) return std::nullopt;
  const std::optional<ArrayAxis> rows = merged(axes);
  if (!rows || rows->stride % items != 0) return std::nullopt;
  const u64 stride = rows->stride / items;
  return ArrayLayout{is_matrix ? row : rows->size, stride == row * side.limbs ? 0 : stride};
}

}  // namespace

ArrayLayout ArrayLayout::of(std::vector<ArrayAxis> axes, unsigned item_bytes, const Side& side,
                            std::string_view name) {
  if (side.word_bytes <= widest_item && item_bytes != side.word_bytes)
    fail("{} has {}-bit items, and the plan's words have {} bits", name, 8 * item_bytes,
         8 * side.word_bytes);
  const u64 items = side.word_bytes / item_bytes;
  if (const auto layout = read(axes, items, side)) return *layout;

  std::vector<std::int64_t> shape(axes.size());
  std::ranges::transform(axes, shape.begin(), &ArrayAxis::size);
  std::string wanted = side.layout == Layout::interleaved ? formatted("{}, batch", side.points)
                       : side.has_limb_axis ? formatted("batch, {}, {}", side.limbs, side.points)
                                            : formatted("batch, {}", side.points);
  if (items > 1) wanted += formatted(", {}", items);
  fail("{} has the shape ({}); the plan takes ({}) in C order, with gaps only along the first axis",
       name, fmt::join(shape, ", "), wanted);
}

std::vector<u64> output_shape(std::vector<u64> shape, const Dimensions& plan) {
  const std::size_t word_axes = plan.word_bytes > widest_item ? 1 : 0;
  if (shape.size() <= word_axes) return shape;
  const std::vector<u64> word(shape.end() - std::ptrdiff_t(word_axes), shape.end());
  shape.resize(shape.size() - word_axes);
  const u64 points = plan.output_points;
  if (shape.size() == 1) {
    shape[0] = shape[0] / plan.input_points * points * plan.cosets;
  } else {
    shape.erase(plan.layout == Layout::interleaved ? shape.begin() : shape.end() - 1);
    if (plan.out_layout == Layout::interleaved) {
      shape = {plan.cosets * points,
               std::accumulate(shape.begin(), shape.end(), u64{1}, std::multiplies{})};
    } else {
      if (plan.cosets > 1) shape.insert(shape.begin(), plan.cosets);
      shape.push_back(points);
    }
  }
  append(shape, word);
  return shape;
}

}  // namespace nttforge
