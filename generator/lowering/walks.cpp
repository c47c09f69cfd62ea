#include "generator/lowering/walks.hpp"

namespace nttforge {

std::vector<Walk> walks_of(const Shape& shape) {
  Walk forward{.log_n = shape.log_n, .log_cosets = shape.log_blowup, .shifted = shape.shifted};
  Walk inverse{.log_n = shape.log_n, .inverse = true, .shifted = shape.shifted};
  if (shape.op == Op::inverse) return {inverse};
  if (!shape.walks_twice()) return {forward};
  if (shape.op == Op::multiply) {
    inverse.second = true;
    return {forward, inverse};
  }
  inverse.shifted = false;
  forward.second = true;
  return {inverse, forward};
}

unsigned total_bits(const Shape& shape) {
  return shape.op == Op::reorder ? 0 : shape.log_n * (shape.walks_twice() ? 2 : 1);
}

unsigned output_start(const Shape& shape) {
  return shape.from_evaluations && (shape.log_blowup > 0 || shape.by_coset) ? shape.log_n : 0;
}

Layouts Layouts::of(const Shape& shape, unsigned start, unsigned bits) {
  const unsigned change = output_start(shape);
  return {start > change ? shape.out_layout : shape.in_layout,
          start + bits > change || bits == 0 ? shape.out_layout : shape.in_layout};
}

Slots StageSpan::slots() const {
  Slots list;
  for (unsigned i = 0; i < bits; ++i) list.push_back(walk.slot(position + i));
  return list;
}

Weights input_addresses(const Shape& shape) {
  Weights addresses{};
  for (Slot slot = 0; slot < shape.log_n; ++slot)
    addresses.at(slot) = 1U << (shape.reversed_in() ? shape.log_n - 1 - slot : slot);
  return addresses;
}

Weights output_addresses(const Shape& shape, bool extended) {
  const unsigned cosets = extended ? shape.log_blowup : 0;
  const unsigned width = shape.log_n + cosets;
  Weights addresses{};
  for (Slot slot = 0; slot < width; ++slot) {
    const unsigned bit = slot >= shape.log_n                              ? slot - shape.log_n
                         : shape.walks_twice() || shape.op == Op::reorder ? cosets + slot
                                                                          : width - 1 - slot;
    addresses.at(slot) = 1U << (shape.reversed_out() ? width - 1 - bit : bit);
  }
  return addresses;
}

}  // namespace nttforge
