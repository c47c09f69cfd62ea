#include "generator/problem/fields.hpp"

#include "generator/arithmetic/arithmetic.hpp"
#include "generator/names.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_fold_slack = 2;

bool may_fold(unsigned headroom, unsigned bits) { return bits > 32 && headroom == 16; }

#define NTTFORGE_ROW(name, c_name, spelling, generator, prime) \
  {name, Integer::parse(prime), generator},

const std::vector<NamedField>& named_fields() {
  static const std::vector<NamedField> fields{NTTFORGE_FIELDS(NTTFORGE_ROW)};
  return fields;
}

}  // namespace

const NamedField& named_field(Field field) { return named_fields().at(std::size_t(field)); }

const NamedField* find_named_field(const Integer& modulus) {
  const auto found = std::ranges::find(named_fields(), modulus, &NamedField::modulus);
  return found == named_fields().end() ? nullptr : &*found;
}

std::vector<WordClass> WordClass::for_all_primes_of(unsigned bits) const {
  std::vector<WordClass> all{field ? *this : machine_words(bytes, headroom, 0, 0)};
  for (unsigned slack = 1; slack <= max_fold_slack && !field && may_fold(headroom, bits); ++slack)
    all.push_back(machine_words(bytes, headroom, bits, slack));
  return all;
}

WordClass WordClass::of(const std::vector<Integer>& moduli, unsigned bytes) {
  const Integer widest = std::ranges::max(moduli);
  const unsigned bits = widest.bit_width();
  if (moduli.size() == 1 && widest == named_field(goldilocks).modulus) return goldilocks_words();
  if (bytes > 8) return wide_words(find_named_field(widest)->id, 1U << (8 * bytes - bits));
  // More room would save few reductions on the way and add as many at the end.
  const unsigned headroom = 1U << std::min(8 * bytes - bits, bytes == 4 ? 2U : 4U);
  if (may_fold(headroom, bits)) {
    const u64 slack = 1 + ((pow2(bits) - std::ranges::min(moduli).words[0]) >> (bits - 33));
    if (slack <= max_fold_slack) return machine_words(bytes, headroom, bits, unsigned(slack));
  }
  return machine_words(bytes, headroom, 0, 0);
}

std::string WordClass::name() const {
  return field ? name_of(*field) : formatted("u{}x{}", 8 * bytes, headroom);
}

}  // namespace nttforge
