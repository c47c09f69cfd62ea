#include "generator/lowering/sweeps.hpp"

namespace nttforge {
namespace {

bool sweeps_twice(const Shape& shape) { return shape.op == Op::multiply || shape.from_evaluations; }

}  // namespace

std::vector<Sweep> sweeps_of(const Shape& shape) {
  Sweep forward{.log_n = shape.log_n, .log_cosets = shape.log_blowup, .shifted = shape.shifted};
  Sweep inverse{.log_n = shape.log_n, .inverse = true, .shifted = shape.shifted};
  if (shape.op == Op::inverse) return {inverse};
  if (!sweeps_twice(shape)) return {forward};
  if (shape.op == Op::multiply) {
    inverse.second = true;
    return {forward, inverse};
  }
  inverse.shifted = false;
  forward.second = true;
  return {inverse, forward};
}

unsigned total_bits(const Shape& shape) { return shape.log_n * (sweeps_twice(shape) ? 2 : 1); }

std::vector<Slot> StageSpan::slots() const {
  std::vector<Slot> list;
  for (unsigned i = 0; i < bits; ++i) list.push_back(sweep.slot(position + i));
  return list;
}

AddressMap input_map(const Shape& shape) {
  AddressMap map(shape.log_out());
  for (Slot slot = 0; slot < shape.log_n; ++slot) {
    map[slot] = shape.reversed_in() ? shape.log_n - 1 - slot : slot;
  }
  return map;
}

AddressMap output_map(const Shape& shape, bool extended) {
  const unsigned cosets = extended ? shape.log_blowup : 0;
  const unsigned width = shape.log_n + cosets;
  AddressMap map(shape.log_out());
  for (Slot slot = 0; slot < width; ++slot) {
    const unsigned bit = slot >= shape.log_n   ? slot - shape.log_n
                         : sweeps_twice(shape) ? cosets + slot
                                               : width - 1 - slot;
    map[slot] = shape.reversed_out() ? width - 1 - bit : bit;
  }
  return map;
}

}  // namespace nttforge
