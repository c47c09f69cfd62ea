#include "generator/lowering/table_seeds.hpp"

namespace nttforge {

TableSeeds::TableSeeds(const Transform& transform, unsigned limb, u64 coset)
    : field_(transform.limbs[limb].modulus), log_blowup_(transform.shape.log_blowup) {
  const Shape& shape = transform.shape;
  const PrimeField& field = field_;
  one_ = field.pow(2, shape.words.montgomery_bits());
  const auto squares = [&](Integer base) {
    std::vector<Integer> list;
    for (unsigned i = 0; i <= shape.log_out(); ++i, base = field.mul(base, base)) {
      list.push_back(field.mul(base, one_));
    }
    return list;
  };
  const Integer& root = transform.limbs[limb].root;
  Integer shift = transform.shift_of(limb, coset);
  if (shape.call_shift) shift = field.mul(shift, field.inverse(transform.limbs[limb].shift));
  forward_ = {squares(root), squares(shift)};
  if (shape.op != Op::inverse && !shape.walks_twice()) return;
  inverse_ = {squares(field.inverse(root)), squares(field.inverse(shift))};

  Integer divisor = pow2(shape.log_n);
  scale_ = one_;
  if (shape.op == Op::multiply) {
    // Undo the pointwise step's Montgomery factor, and apply the one that the stored form wants.
    scale_ = field.mul(scale_, one_);
    if (transform.form == Form::montgomery) {
      divisor = field.mul(divisor, field.pow(2, u64{8} * shape.words.bytes));
    }
  }
  scale_ = field.mul(scale_, field.inverse(divisor));
}

std::vector<Integer> TableSeeds::of(const Table& table) const {
  const Squares& squares = table.walk.inverse ? inverse_ : forward_;
  const unsigned root_squarings = log_blowup_ - table.walk.log_cosets;
  std::vector<Integer> seeds{table.scaled ? scale_ : one_,
                             table.log_shift ? squares.shift[*table.log_shift] : one_};
  for (const Table::IndexBit& bit : table.bits) {
    seeds.push_back(bit.is_power ? one_ : squares.root[root_squarings + bit.log_weight]);
  }
  if (table.piece_bits == 0) return seeds;

  // In place of Montgomery's factor, these have what the rounds of their product divide by.
  const unsigned piece_width = 256 >> table.piece_bits;
  seeds[0] = field_.mul(seeds[0], field_.inverse(field_.pow(2, 256 - piece_width - 32)));
  for (unsigned bit = 0; bit < table.piece_bits; ++bit)
    seeds.push_back(field_.mul(one_, field_.pow(2, piece_width << bit)));
  return seeds;
}

}  // namespace nttforge
