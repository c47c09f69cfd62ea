// Drives templates/field/word.j2 and wide.j2. A value stays in its word and may grow to several
// times the modulus; a conditional subtraction appears only where a sum could overflow.
#include "generator/arithmetic/arithmetic.hpp"

namespace nttforge {
namespace {

constexpr unsigned fold_bound = 2;

unsigned pointwise_bound(const WordClass& words) { return std::min(words.headroom, 2U); }

/// The least multiple of the modulus, from `bound` on, that the template can add or take away.
unsigned usable_multiple(const WordClass& words, unsigned bound) {
  return words.is_machine_word() ? bound : std::bit_ceil(bound);
}

class LazyArithmetic final : public Arithmetic {
 public:
  LazyArithmetic(const WordClass& words, unsigned registers) : words_(words), bounds_(registers) {}

  void assume(unsigned bound) override { std::ranges::fill(bounds_, bound); }

  void twist(unsigned reg, unsigned twiddle, bool /*feeds_transform*/) override {
    write({"twist", reg, twiddle});
    bounds_[reg] = words_.twisted_bound;
  }

  void transform(const std::vector<unsigned>& regs, bool /*inverse*/) override {
    if (regs.size() == 1) return;
    const unsigned a = regs[0];
    const unsigned b = regs[1];
    const auto sum = [&] { return bounds_[a] + usable_multiple(words_, bounds_[b]); };
    while (sum() > std::max(words_.headroom, 2U)) reduce(bounds_[a] >= bounds_[b] ? a : b);
    write({"butterfly", a, b, usable_multiple(words_, bounds_[b])});
    const unsigned difference = std::min(sum(), words_.headroom);
    bounds_[a] = std::min(bounds_[a] + bounds_[b], words_.headroom);
    bounds_[b] = difference;
  }

  void pointwise(unsigned reg) override {
    write({"pointwise", reg});
    bounds_[reg] = pointwise_bound(words_);
  }

  unsigned settle(unsigned limit) override {
    for (unsigned reg = 0; reg < bounds_.size(); ++reg) {
      while (bounds_[reg] > limit) reduce(reg);
    }
    return std::ranges::max(bounds_);
  }

 private:
  /// Halves a bound, or better.
  void reduce(unsigned reg) {
    if (words_.fold_bit > 0 && bounds_[reg] > 2 * fold_bound) {
      bounds_[reg] = fold_bound;
      return write({"fold", reg});
    }
    bounds_[reg] = usable_multiple(words_, (bounds_[reg] + 1) / 2);
    write({"reduce", reg, 0, bounds_[reg]});
  }

  WordClass words_;
  std::vector<unsigned> bounds_;
};

std::vector<Contract> lazy_contracts(const WordClass& words, const PrimeField& field) {
  // All ones is left out for 256-bit words, whose count does not fit an Integer.
  const Integer word_limit = words.bytes < 32 ? Integer{1} << (8 * words.bytes) : Integer{} - 1;
  const Contract::Range any{"Word", words.bytes, 0, word_limit};
  const auto below = [&](unsigned bound) {
    const bool fits = bound <= words.headroom || field.modulus() <= word_limit >> ceil_log2(bound);
    return fits ? Contract::Range{"Word", words.bytes, 0, field.modulus() * bound} : any;
  };
  const Contract::Range none{"Word", words.bytes, 0, 1};
  const Contract::Range factor = below(words.factor_bound);

  const Integer unscale = field.inverse(field.pow(2, words.montgomery_bits()));
  std::vector<Contract> contracts{
      {"mul", "twiddle", 0, any, below(1), below(words.twisted_bound), unscale},
      {"mul_words", "binary", 0, factor, factor, below(pointwise_bound(words)), unscale},
  };
  if (words.fold_bit > 0)
    contracts.push_back({"fold", "unary", 0, below(words.headroom), none, below(fold_bound)});
  // With equal multiples the pieces are added up, which takes every carry to its limit.
  for (unsigned pieces = 2; pieces <= words.most_pieces; pieces *= 2) {
    contracts.push_back({"mul", "multiples", pieces, any, below(1), below(2),
                         field.inverse(field.pow(2, 256 / pieces + 32))});
  }
  // Input may be declared below 4q whatever the headroom.
  for (unsigned k = 1; 2 * k <= std::max(words.headroom, 4U); k = usable_multiple(words, k + 1)) {
    contracts.push_back({"reduce", "unary", k, below(2 * k), none, below(k)});
  }
  for (unsigned k = 1; k < std::max(words.headroom, 2U); k = usable_multiple(words, k + 1)) {
    const Contract::Range a = below(std::max(words.headroom - k, 1U));
    contracts.push_back({"butterfly", "a", k, a, below(k), below(words.headroom)});
    contracts.push_back(
        {"butterfly", "b", k, a, below(k), below(words.headroom), field.modulus() - 1});
  }
  return contracts;
}

/// What the two families have in common. The adds are those of one butterfly and one reduction.
WordClass lazy_words(WordClass words, double butterfly_adds, double reduction_adds) {
  const double reductions = words.headroom >= 16 ? 0.42 : words.headroom >= 4 ? 1 : 2;
  words.butterfly = {butterfly_adds + reduction_adds * reductions, 0};
  words.twisted_bound = std::min(words.headroom, 2U);  // with no room, every result is reduced
  words.rest_bound = words.headroom;
  // A Montgomery product needs a b < q R.
  words.held_bound = words.factor_bound = 1U << (floor_log2(words.headroom) / 2);
  words.arithmetic = [](const Shape& shape, unsigned registers) -> std::unique_ptr<Arithmetic> {
    return std::make_unique<LazyArithmetic>(shape.words, registers);
  };
  words.contracts = lazy_contracts;
  return words;
}

}  // namespace

WordClass machine_words(unsigned bytes, unsigned headroom, unsigned fold_bit, unsigned fold_slack) {
  WordClass words = lazy_words({"word", bytes, headroom, {}, fold_bit, fold_slack}, bytes / 2.0,
                               bytes == 4 ? 1 : 4);
  if (headroom > 1) words.twiddle_bytes *= 2;
  if (bytes == 4) {
    words.twist = headroom > 1 ? InstructionMix{0, 2} : InstructionMix{3, 2.5};
    words.temporaries = 16;
  } else if (fold_bit > 0) {
    words.twist = {4, 5};
    words.butterfly = {5.4, 0};
    words.twisted_bound = 2 + fold_slack;
  } else if (headroom >= 8) {  // Shoup's quotient is only estimated
    words.twist = {3, 7};
    words.twisted_bound = 3;
  } else {
    words.twist = headroom > 1 ? InstructionMix{5, 8} : InstructionMix{14, 10};
  }
  return words;
}

WordClass wide_words(Field field, unsigned headroom) {
  WordClass words = lazy_words({"wide", 32, headroom, field}, 24, 17);
  words.most_pieces = 4;
  words.twist = {30, 132};
  words.temporaries = 44;
  return words;
}

}  // namespace nttforge
