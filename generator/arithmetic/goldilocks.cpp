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

  void twist(unsigned reg, unsigned twiddle, bool feeds_transform) override {
    make_word(reg);
    write({feeds_transform ? "twist_to_triple" : "twist_to_word", reg, twiddle});
    values_[reg] =
        feeds_transform ? Value{State::product, std::exp2(product_bits)} : Value{State::reduced};
  }

  void transform(const std::vector<unsigned>& regs, bool inverse) override {
    if (regs.size() == 1) return;
    for (const unsigned reg : regs) make_operand(reg);
    // Input 0 reaches every output through additions alone, so its bias makes them all positive.
    write({"bias", regs[0]});
    for (unsigned half = 1; half < regs.size(); half *= 2) {
      for (unsigned low = 0; low < regs.size(); ++low) {
        if ((low & half) != 0) continue;
        const unsigned exponent = root_exponent_ * (32 / half) * (low % half) % 192;
        butterfly(regs[low], regs[low + half], inverse ? (192 - exponent) % 192 : exponent);
      }
    }
    for (const unsigned reg : regs) values_[reg].state = State::biased;
  }

  void pointwise(unsigned reg) override {
    write({"pointwise", reg});
    values_[reg] = {State::reduced};
  }

  unsigned settle(unsigned limit) override {
    for (unsigned reg = 0; reg < values_.size(); ++reg) {
      limit == 1 ? make_reduced(reg) : make_word(reg);
    }
    return std::min(limit, any_word);
  }

 private:
  enum class State { reduced, word, product, biased };

  struct Value {
    State state = State::word;
    double magnitude = std::exp2(word_bits);  ///< The bias aside.
  };

  void make_word(unsigned reg) {
    if (values_[reg].state <= State::word) return;
    write({"narrow", reg});
    values_[reg] = {};
  }

  void make_reduced(unsigned reg) {
    if (values_[reg].state == State::biased) write({"narrow_fully", reg});
    if (values_[reg].state == State::word) write({"reduce", reg, 0, 1});
    values_[reg] = {State::reduced};
  }

  void make_operand(unsigned reg) {
    if (values_[reg].state == State::product) return;
    make_word(reg);
    write({"widen", reg});
  }

  /// (a, b) = (a + 2^exponent b, a - 2^exponent b)
  void butterfly(unsigned a, unsigned b, unsigned exponent) {
    double& magnitude = values_[b].magnitude;
    if (const unsigned shift = exponent % 96; shift != 0) {
      const double shifted = std::ldexp(magnitude, int(shift));
      const bool fits = shifted <= std::exp2(operand_bits);
      write({fits ? "shift_left" : "negated_shift", b, 0, shift});
      if (!fits) exponent = (exponent + 96) % 192;
      magnitude = fits ? shifted : std::exp2(product_bits) + std::ldexp(shifted, -95);
    }
    if (magnitude > std::exp2(operand_bits)) throw std::logic_error("a Goldilocks sum overflows");
    write({exponent < 96 ? "butterfly" : "butterfly_negated", a, b});
    magnitude = values_[a].magnitude += magnitude;
  }

  unsigned root_exponent_;
  std::vector<Value> values_;
};

Contract::Range signed_range(unsigned bits) {
  return {"Triple", 12, Integer{} - (Integer{1} << bits), Integer{1} << bits};
}

std::vector<Contract> goldilocks_contracts(const WordClass& /*words*/, const PrimeField& field) {
  const Integer one = 1;
  const Contract::Range none{"Word", 8, 0, 1};
  const Contract::Range word{"Word", 8, 0, one << word_bits};
  const Contract::Range reduced{"Word", 8, 0, field.modulus()};
  const Contract::Range product = signed_range(product_bits);
  const Contract::Range biased{"Triple", 12, 0, (one << 96) - (one << operand_bits)};
  const Contract::Range addend = signed_range(signed_bits - 1);
  const Contract::Range any = signed_range(signed_bits);

  const Integer unscale = field.inverse(field.pow(2, word_bits));
  const Integer minus = field.modulus() - 1;
  std::vector<Contract> contracts{
      {"mul", "binary", 0, word, reduced, product, unscale},
      {"mul_words", "binary", 0, word, reduced, reduced, unscale},
      {"reduce", "unary", 1, word, none, reduced},
      {"narrow", "unary", 0, biased, none, word},
      {"narrow_fully", "unary", 0, biased, none, reduced},
      {"bias", "unary", 0, signed_range(signed_bits - 2), none, biased},
      {"butterfly", "a", 0, addend, addend, any},
      {"butterfly", "b", 0, addend, addend, any, minus},
      {"butterfly_negated", "a", 0, addend, addend, any, minus},
      {"butterfly_negated", "b", 0, addend, addend, any},
  };
  for (unsigned shift = 3; shift < 96; shift += 3) {
    contracts.push_back({"negated_shift", "unary", shift, any, none,
                         signed_range(std::max(product_bits + 1, shift + 1)),
                         field.pow(2, shift + 96)});
    if (word_bits + shift > operand_bits) continue;
    contracts.push_back({"shift_left", "unary", shift, signed_range(operand_bits - shift), none,
                         signed_range(operand_bits), one << shift});
  }
  return contracts;
}

}  // namespace

WordClass goldilocks_words() {
  return {.family = "goldilocks",
          .field = goldilocks,
          .step_bits = 6,
          .best_step_bits = 4,
          .twist = {5, 4},
          .butterfly = {6, 0},
          .constant_twiddle = {7.5, 0},
          .step_end = {4, 0},
          .adds_carry = true,
          .arithmetic = [](const Shape& shape, unsigned registers) -> std::unique_ptr<Arithmetic> {
            return std::make_unique<GoldilocksArithmetic>(shape.root_exponent, registers);
          },
          .contracts = goldilocks_contracts};
}

}  // namespace nttforge
