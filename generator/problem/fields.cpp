#include "generator/problem/fields.hpp"

#include "generator/names.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_fold_slack = 2;

bool may_fold(const WordClass& words, unsigned bits) { return bits > 32 && words.headroom == 16; }

const std::vector<NamedField>& named_fields() {
  static const std::vector<NamedField> fields{
      {goldilocks, 0xffffffff00000001, 7},
      {babybear, 0x78000001, 31},
      {koalabear, 0x7f000001, 3},
      {bn254, Integer::parse("0x30644e72e131a029b85045b68181585d2833e84879b9709143e1f593f0000001"),
       5},
      {bls12_381,
       Integer::parse("0x73eda753299d7d483339d80809a1d80553bda402fffe5bfeffffffff00000001"), 7},
      {bls12_377,
       Integer::parse("0x12ab655e9a2ca55660b44d1e5c37b00159aa76fed00000010a11800000000001"), 22},
  };
  return fields;
}

}  // namespace

const NamedField& named_field(Field field) { return named_fields().at(std::size_t(field)); }

const NamedField* find_named_field(const Integer& modulus) {
  const auto found = std::ranges::find(named_fields(), modulus, &NamedField::modulus);
  return found == named_fields().end() ? nullptr : &*found;
}

std::vector<WordClass> WordClass::for_all_primes_of(unsigned bits) const {
  std::vector<WordClass> all{{family, bytes, headroom, field}};
  for (unsigned slack = 1; slack <= max_fold_slack && may_fold(*this, bits); ++slack)
    all.push_back({family, bytes, headroom, field, bits, slack});
  return all;
}

WordClass WordClass::of(const std::vector<Integer>& moduli, unsigned bytes) {
  const Integer widest = std::ranges::max(moduli);
  const unsigned spare_bits = 8 * bytes - widest.bit_width();
  if (moduli.size() == 1 && widest == named_field(goldilocks).modulus) {
    return {Family::goldilocks, bytes, 1, goldilocks};
  }
  if (bytes > 8) return {Family::wide, bytes, 1U << spare_bits, find_named_field(widest)->id};
  // More room would save few reductions on the way and add as many at the end.
  WordClass words{Family::word, bytes, 1U << std::min(spare_bits, bytes == 4 ? 2U : 4U)};
  if (const unsigned bits = widest.bit_width(); may_fold(words, bits)) {
    const u64 slack = 1 + ((pow2(bits) - std::ranges::min(moduli).words[0]) >> (bits - 33));
    if (slack > max_fold_slack) return words;
    words.fold_bit = bits;
    words.fold_slack = unsigned(slack);
  }
  return words;
}

std::string WordClass::name() const {
  return field ? name_of(*field) : formatted("u{}x{}", 8 * bytes, headroom);
}

}  // namespace nttforge
