#include "generator/search/floor.hpp"

#include <cmath>

#include "generator/search/work.hpp"

namespace nttforge {
namespace {

/// How many transforms of n points one member of the batch takes.
double walks_per_member(const Transform& transform) {
  const Shape& shape = transform.shape;
  if (shape.op == Op::reorder) return 0;
  if (shape.op == Op::multiply) return shape.in2_evaluated || shape.in2_shared ? 2 : 3;
  return double(transform.extent.cosets << shape.log_blowup) + (shape.from_evaluations ? 1 : 0);
}

/// The price of a step of the field's best radix, with the cheapest twist, for each butterfly.
InstructionMix butterfly_price(const WordClass& words) {
  const Step step{.powers = std::vector<WeightedSlot>(words.best_step_bits), .tables = {}};
  const Table table{.walk = {}, .bits = {}, .piece_bits = floor_log2(words.most_pieces)};
  return price_of(words, step, &table) * (2.0 / words.best_step_bits);
}

}  // namespace

double butterflies_of(const Transform& transform) {
  const Shape& shape = transform.shape;
  return double(transform.count()) * walks_per_member(transform) * std::exp2(shape.log_n) / 2 *
         shape.log_n;
}

double logical_bytes(const Transform& transform) {
  const Shape& shape = transform.shape;
  const auto elements = [](const Strided& side) {
    return double(side.rows()) * double(side.tight_stride());
  };
  const double second = shape.op == Op::multiply ? elements(transform.second_input()) : 0;
  return (elements(transform.input()) + second + elements(transform.output())) * shape.words.bytes;
}

Floor Floor::of(const Transform& transform, const Target& target) {
  const Shape& shape = transform.shape;
  // A transform that overflows the cache goes out to memory and back once more. The columns of a
  // matrix can be taken a cache line at a time, unless its rows straddle the sectors of the cache.
  const u64 whole_row = transform.extent.batch * shape.words.bytes;
  const u64 strip =
      whole_row % sector_bytes == 0 ? std::min<u64>(whole_row, cache_line_bytes) : whole_row;
  const auto row_bytes = double(shape.has_layout(Layout::interleaved) ? strip : shape.words.bytes);
  const double points = std::exp2(shape.log_n);
  double bytes = logical_bytes(transform);
  if (points * row_bytes > target.cache_megabytes * 1e6 / 2)
    bytes +=
        2 * double(transform.count()) * walks_per_member(transform) * points * shape.words.bytes;

  // Unless they are shifted, the first steps have twiddles of 1.
  const double twisted_share = shape.shifted || shape.log_n == 0 ? 1 : 1 - 1.0 / shape.log_n;
  const InstructionMix price = butterfly_price(shape.words);
  const double cycles =
      butterflies_of(transform) * twisted_share *
      (price.adds / target.adds_per_clock + price.multiplies / target.multiplies_per_clock);
  return {bytes / target.gigabytes_per_second / 1e6,
          cycles / target.units / target.gigahertz / 1e6};
}

}  // namespace nttforge
