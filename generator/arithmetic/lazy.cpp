// Drives templates/field/word.j2 and wide.j2. A value stays in its word and may grow to several
// times the modulus; a conditional subtraction appears only where a sum could overflow.
#include "generator/arithmetic/arithmetic.hpp"

namespace nttforge {
namespace {

constexpr unsigned fold_bound = 2;

/// With no headroom the template reduces every result. With plenty, Shoup's quotient is estimated.
unsigned twist_bound(const WordClass& words) {
  if (words.fold_bit > 0) return 2 + words.fold_slack;
  return words.shoup() && words.headroom >= 8 ? 3 : std::min(words.headroom, 2U);
}

unsigned pointwise_bound(const WordClass& words) { return std::min(words.headroom, 2U); }

/// A Montgomery product needs a b < q R.
unsigned factor_bound_of(const WordClass& words) { return 1U << (floor_log2(words.headroom) / 2); }

/// The least multiple of the modulus, from `bound` on, that the template can add or take away.
unsigned usable_multiple(const WordClass& words, unsigned bound) {
  return words.family == WordClass::Family::wide ? std::bit_ceil(bound) : bound;
}

class LazyArithmetic final : public Arithmetic {
 public:
  LazyArithmetic(const WordClass& words, unsigned registers) : words_(words), bounds_(registers) {}

  void assume(unsigned bound) override { std::ranges::fill(bounds_, bound); }

  void twist(unsigned reg, const std::string& twiddle, bool /*feeds_transform*/) override {
    write(formatted("x[{0}] = f.mul(x[{0}], {1});", reg, twiddle));
    bounds_[reg] = twist_bound(words_);
  }

  void transform(const std::vector<unsigned>& regs, bool /*inverse*/) override {
    if (regs.size() == 1) return;
    const unsigned a = regs[0];
    const unsigned b = regs[1];
    const auto sum = [&] { return bounds_[a] + usable_multiple(words_, bounds_[b]); };
    while (sum() > std::max(words_.headroom, 2U)) reduce(bounds_[a] >= bounds_[b] ? a : b);
    write(formatted("f.butterfly<{}>(x[{}], x[{}]);", usable_multiple(words_, bounds_[b]), a, b));
    const unsigned difference = std::min(sum(), words_.headroom);
    bounds_[a] = std::min(bounds_[a] + bounds_[b], words_.headroom);
    bounds_[b] = difference;
  }

  void pointwise(unsigned reg) override {
    write(formatted("x[{0}] = f.mul_words(x[{0}], held[{0}]);", reg));
    bounds_[reg] = pointwise_bound(words_);
  }

  unsigned settle(unsigned limit) override {
    for (unsigned reg = 0; reg < bounds_.size(); ++reg) {
      while (bounds_[reg] > limit) reduce(reg);
    }
    return std::ranges::max(bounds_);
  }

  // Twisting last leaves few values large, and it is cheaper to reduce those than to doubt them
  // all.
  unsigned rest_bound(bool twists_last) const override {
    return twists_last ? twist_bound(words_) : words_.headroom;
  }

  unsigned factor_bound(bool /*held*/) const override { return factor_bound_of(words_); }

 private:
  /// Halves a bound, or better.
  void reduce(unsigned reg) {
    if (words_.fold_bit > 0 && bounds_[reg] > 2 * fold_bound) {
      bounds_[reg] = fold_bound;
      return write(formatted("x[{0}] = f.fold(x[{0}]);", reg));
    }
    bounds_[reg] = usable_multiple(words_, (bounds_[reg] + 1) / 2);
    write(formatted("x[{0}] = f.reduce<{1}>(x[{0}]);", reg, bounds_[reg]));
  }

  WordClass words_;
  std::vector<unsigned> bounds_;
};

}  // namespace

std::unique_ptr<Arithmetic> lazy_arithmetic(const WordClass& words, unsigned registers) {
  return std::make_unique<LazyArithmetic>(words, registers);
}

std::vector<Contract> lazy_contracts(const WordClass& words, const PrimeField& field) {
  // All ones is left out for 256-bit words, whose count does not fit an Integer.
  const Integer word_limit = words.bytes < 32 ? Integer{1} << (8 * words.bytes) : Integer{} - 1;
  const Contract::Range any{"Word", words.bytes, 0, word_limit};
  const auto below = [&](unsigned bound) {
    const bool fits = bound <= words.headroom || field.modulus() <= word_limit >> ceil_log2(bound);
    return fits ? Contract::Range{"Word", words.bytes, 0, field.modulus() * bound} : any;
  };
  const Contract::Range none{"Word", words.bytes, 0, 1};
  const Contract::Range factor = below(factor_bound_of(words));

  const Integer unscale = field.inverse(field.pow(2, words.montgomery_bits()));
  const auto times = [&field, unscale](const Integer& a, const Integer& b) {
    return field.mul(field.mul(a, b), unscale);
  };
  const auto same = [](const Integer& a, const Integer&) { return a; };
  const auto plus = [&](const Integer& a, const Integer& b) { return field.add(a, b); };
  const auto minus = [&](const Integer& a, const Integer& b) { return field.sub(a, b); };
  std::vector<Contract> contracts{
      {"r = f.mul(a, f.twiddle(b))", any, below(1), below(twist_bound(words)), times},
      {"r = f.mul_words(a, b)", factor, factor, below(pointwise_bound(words)), times},
  };
  if (words.fold_bit > 0)
    contracts.push_back({"r = f.fold(a)", below(words.headroom), none, below(fold_bound), same});
  // With equal multiples the pieces are added up, which takes every carry to its limit.
  for (unsigned pieces = 2; pieces <= 4 && words.family == WordClass::Family::wide; pieces *= 2) {
    const unsigned width = 256 / pieces;
    const auto sum_times = [&field, width, divided = field.inverse(field.pow(2, width + 32))](
                               Integer a, const Integer& b) {
      Integer sum;
      for (; a != 0; a = a >> width) sum = sum + (a - (a >> width << width));
      return field.mul(field.mul(sum, b), divided);
    };
    contracts.push_back({formatted("r = f.mul(a, multiples<{}>(&b, 0))", pieces), any, below(1),
                         below(2), sum_times});
  }
  // Input may be declared below 4q whatever the headroom.
  for (unsigned k = 1; 2 * k <= std::max(words.headroom, 4U); k = usable_multiple(words, k + 1)) {
    contracts.push_back({formatted("r = f.reduce<{}>(a)", k), below(2 * k), none, below(k), same});
  }
  for (unsigned k = 1; k < std::max(words.headroom, 2U); k = usable_multiple(words, k + 1)) {
    const Contract::Range a = below(std::max(words.headroom - k, 1U));
    const std::string call = formatted("f.butterfly<{}>(a, b); ", k);
    contracts.push_back({call + "r = a", a, below(k), below(words.headroom), plus});
    contracts.push_back({call + "r = b", a, below(k), below(words.headroom), minus});
  }
  return contracts;
}

}  // namespace nttforge
