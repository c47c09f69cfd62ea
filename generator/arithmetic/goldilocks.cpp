// Drives templates/field/goldilocks.j2. Within a step a value is a signed 96-bit integer y[i], so
// sums need no reduction, and constant twiddles are shifts because 2^96 = -1.
#include <cmath>
#include <stdexcept>

#include "generator/arithmetic/arithmetic.hpp"

namespace nttforge {
namespace {

// Magnitudes, as powers of two.
constexpr unsigned word_bits = 64;
constexpr unsigned product_bits = 65;
constexpr unsigned operand_bits = 92;  // what a butterfly may add to the biased value
constexpr unsigned signed_bits = 95;

// The bias is just under 2^95, and must outweigh one operand from each of six levels.
static_assert(6 < 1 << (signed_bits - operand_bits));

constexpr unsigned any_word = 2;

class GoldilocksArithmetic final : public Arithmetic {
 public:
  GoldilocksArithmetic(unsigned root_exponent, unsigned registers)
      : root_exponent_(root_exponent), values_(registers) {}

  void assume(unsigned bound) override {
    std::ranges::fill(values_, Value{bound == 1 ? State::reduced : State::word});
  }

  void twist(unsigned reg, const std::string& twiddle, bool feeds_transform) override {
    make_word(reg);
    write(formatted("{2}[{0}] = f.{3}(x[{0}], {1});", reg, twiddle, feeds_transform ? 'y' : 'x',
                    feeds_transform ? "mul" : "mul_words"));
    values_[reg] =
        feeds_transform ? Value{State::product, std::exp2(product_bits)} : Value{State::reduced};
  }

  void transform(const std::vector<unsigned>& regs, bool inverse) override {
    if (regs.size() == 1) return;
    for (const unsigned reg : regs) make_operand(reg);
    // Input 0 reaches every output through additions alone, so its bias makes them all positive.
    write(formatted("y[{0}] = f.bias(y[{0}]);", regs[0]));
    for (unsigned half = 1; half < regs.size(); half *= 2) {
      for (unsigned low = 0; low < regs.size(); ++low) {
        if ((low & half) != 0) continue;
        const unsigned exponent = root_exponent_ * (32 / half) * (low % half) % 192;
        butterfly(regs[low], regs[low + half], inverse ? (192 - exponent) % 192 : exponent);
      }
    }
    for (const unsigned reg : regs) values_[reg].state = State::biased;
  }

  void pointwise(unsigned reg) override { twist(reg, formatted("held[{}]", reg), false); }

  unsigned settle(unsigned limit) override {
    for (unsigned reg = 0; reg < values_.size(); ++reg) {
      limit == 1 ? make_reduced(reg) : make_word(reg);
    }
    return std::min(limit, any_word);
  }

  unsigned rest_bound(bool /*twists_last*/) const override { return any_word; }
  unsigned factor_bound(bool held) const override { return held ? 1 : any_word; }

 private:
  enum class State { reduced, word, product, biased };

  struct Value {
    State state = State::word;
    double magnitude = std::exp2(word_bits);  ///< The bias aside.
  };

  void make_word(unsigned reg) {
    if (values_[reg].state <= State::word) return;
    write(formatted("x[{0}] = f.narrow(y[{0}]);", reg));
    values_[reg] = {};
  }

  void make_reduced(unsigned reg) {
    if (values_[reg].state == State::biased) {
      write(formatted("x[{0}] = f.narrow_fully(y[{0}]);", reg));
    } else if (values_[reg].state == State::word) {
      write(formatted("x[{0}] = f.reduce<1>(x[{0}]);", reg));
    }
    values_[reg] = {State::reduced};
  }

  void make_operand(unsigned reg) {
    if (values_[reg].state == State::product) return;
    make_word(reg);
    write(formatted("y[{0}] = f.widen(x[{0}]);", reg));
  }

  /// (a, b) = (a + 2^exponent b, a - 2^exponent b)
  void butterfly(unsigned a, unsigned b, unsigned exponent) {
    double& magnitude = values_[b].magnitude;
    if (const unsigned shift = exponent % 96; shift != 0) {
      const double shifted = std::ldexp(magnitude, int(shift));
      const bool fits = shifted <= std::exp2(operand_bits);
      write(formatted("y[{0}] = f.{1}<{2}>(y[{0}]);", b, fits ? "shift_left" : "negated_shift",
                      shift));
      if (!fits) exponent = (exponent + 96) % 192;
      magnitude = fits ? shifted : std::exp2(product_bits) + std::ldexp(shifted, -95);
    }
    if (magnitude > std::exp2(operand_bits)) throw std::logic_error("a Goldilocks sum overflows");
    write(
        formatted("f.{}(y[{}], y[{}]);", exponent < 96 ? "butterfly" : "butterfly_negated", a, b));
    magnitude = values_[a].magnitude += magnitude;
  }

  unsigned root_exponent_;
  std::vector<Value> values_;
};

Contract::Range signed_range(unsigned bits) {
  return {"Wide", 12, Integer{} - (Integer{1} << bits), Integer{1} << bits};
}

}  // namespace

std::unique_ptr<Arithmetic> goldilocks_arithmetic(unsigned root_exponent, unsigned registers) {
  return std::make_unique<GoldilocksArithmetic>(root_exponent, registers);
}

std::vector<Contract> goldilocks_contracts(const PrimeField& field) {
  const Integer one = 1;
  const Contract::Range none{"Word", 8, 0, 1};
  const Contract::Range word{"Word", 8, 0, one << word_bits};
  const Contract::Range reduced{"Word", 8, 0, field.modulus()};
  const Contract::Range product = signed_range(product_bits);
  const Contract::Range biased{"Wide", 12, 0, (one << 96) - (one << operand_bits)};
  const Contract::Range addend = signed_range(signed_bits - 1);
  const Contract::Range any = signed_range(signed_bits);

  const auto same = [](const Integer& a, const Integer&) { return a; };
  const auto times = [&field, unscale = field.inverse(field.pow(2, word_bits))](const Integer& a,
                                                                                const Integer& b) {
    return field.mul(field.mul(a, b), unscale);
  };
  const auto plus = [&](const Integer& a, const Integer& b) { return field.add(a, b); };
  const auto minus = [&](const Integer& a, const Integer& b) { return field.sub(a, b); };
  std::vector<Contract> contracts{
      {"r = f.mul(a, b)", word, reduced, product, times},
      {"r = f.mul_words(a, b)", word, reduced, reduced, times},
      {"r = f.reduce<1>(a)", word, none, reduced, same},
      {"r = f.narrow(a)", biased, none, word, same},
      {"r = f.narrow_fully(a)", biased, none, reduced, same},
      {"r = f.bias(a)", signed_range(signed_bits - 2), none, biased, same},
      {"f.butterfly(a, b); r = a", addend, addend, any, plus},
      {"f.butterfly(a, b); r = b", addend, addend, any, minus},
      {"f.butterfly_negated(a, b); r = a", addend, addend, any, minus},
      {"f.butterfly_negated(a, b); r = b", addend, addend, any, plus},
  };
  for (unsigned shift = 3; shift < 96; shift += 3) {
    const auto times_constant = [&field](const Integer& factor) {
      return [&field, factor](const Integer& a, const Integer&) { return field.mul(a, factor); };
    };
    contracts.push_back({formatted("r = f.negated_shift<{}>(a)", shift), any, none,
                         signed_range(std::max(product_bits + 1, shift + 1)),
                         times_constant(field.pow(2, shift + 96))});
    if (word_bits + shift > operand_bits) continue;
    contracts.push_back({formatted("r = f.shift_left<{}>(a)", shift),
                         signed_range(operand_bits - shift), none, signed_range(operand_bits),
                         times_constant(one << shift)});
  }
  return contracts;
}

}  // namespace nttforge
