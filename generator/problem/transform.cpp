#include "generator/problem/transform.hpp"

#include "generator/math/primes.hpp"
#include "generator/names.hpp"
#include "generator/problem/conventions.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_log_span = 48;

void check_combination(const Problem& problem) {
  const bool shifted = *problem.shift != 1;
  if (problem.ring == Ring::negacyclic && shifted)
    fail("a negacyclic transform takes no shift: its points are a coset already");
  if (problem.ring == Ring::negacyclic && problem.op == Op::lde)
    fail("an LDE is cyclic only: a negacyclic ring has no larger domain");
  if (problem.op == Op::multiply && (shifted || problem.order != Order::nn))
    fail("multiply takes no shift or order: it maps coefficients to coefficients");
  if (problem.moduli.size() > 1 && problem.layout == Layout::interleaved)
    fail("an RNS basis cannot be interleaved: it is laid out [polynomial][limb][n]");
  if (!contains(std::array{1U, 2U, 4U}, problem.input_bound))
    fail("the input bound is {}; it must be 1, 2 or 4", problem.input_bound);
}

std::vector<Integer> checked_moduli(const Problem& problem) {
  if (problem.field) return {named_field(*problem.field).modulus};
  if (problem.moduli.size() > max_limbs)
    fail("a basis has at most {} limbs, not {}", max_limbs, problem.moduli.size());
  for (const u64 modulus : problem.moduli) {
    if (modulus == 2 || !is_prime(modulus)) fail("the modulus {} is not an odd prime", modulus);
  }
  return {problem.moduli.begin(), problem.moduli.end()};
}

unsigned word_bytes(const Problem& problem, const std::vector<Integer>& moduli) {
  const unsigned widest = std::ranges::max(moduli).bit_width();
  if (problem.word_bits == 0) return widest > 64 ? 32 : widest > 31 ? 8 : 4;
  if (problem.word_bits != 32 && problem.word_bits != 64)
    fail("words have 32 or 64 bits, not {}", problem.word_bits);
  if (widest > problem.word_bits)
    fail("a {}-bit modulus does not fit in {}-bit words", widest, problem.word_bits);
  return problem.word_bits / 8;
}

Limb make_limb(const Problem& problem, const Shape& shape, const Integer& modulus,
               std::size_t index) {
  const PrimeField field(modulus);
  const bool negacyclic = problem.ring == Ring::negacyclic;
  const unsigned log_order = shape.log_out() + (negacyclic ? 1 : 0);
  if (log_order > field.two_adicity()) {
    fail("this size needs a root of order 2^{}, and the modulus {} has none above 2^{}", log_order,
         modulus.to_string(), field.two_adicity());
  }
  const Integer root =
      problem.roots.empty() ? default_root(problem, field, log_order) : problem.roots[index];
  if (root >= modulus || !field.has_order(root, log_order)) {
    fail("the root {} is not an element of order 2^{} modulo {}", root.to_string(), log_order,
         modulus.to_string());
  }
  if (negacyclic) return {modulus, field.mul(root, root), root};
  const Integer shift = field.reduce(*problem.shift);
  if (shift == 0) fail("the shift is zero modulo {}", modulus.to_string());
  return {modulus, root, shift};
}

unsigned goldilocks_root_exponent(const Limb& limb, unsigned log_order) {
  const PrimeField field(limb.modulus);
  const unsigned common = std::min(log_order, 6U);
  const Integer root = field.pow(limb.root, pow2(log_order - common));
  unsigned exponent = 3;  // 2 has order 192, so the odd multiples of 3 give order 64
  while (field.pow(2, exponent << (6 - common)) != root) exponent += 6;
  return exponent;
}

void check_stride(const Strided& buffer, std::string_view side) {
  if (buffer.stride < buffer.tight_stride()) {
    fail("the {} stride {} is below {}, so transforms would overlap", side, buffer.stride,
         buffer.tight_stride());
  }
  if (u128{buffer.rows()} * buffer.stride > pow2(max_log_span))
    fail("the {} would span more than 2^{} elements", side, max_log_span);
}

}  // namespace

std::string Shape::key() const {
  std::string text = formatted("{} {} 2^{}", words.name(), name_of(op), log_n);
  if (op == Op::lde) text += formatted("x{}", pow2(log_blowup));
  if (from_evaluations) text += " from-evaluations";
  if (op != Op::multiply) text += " " + name_of(order);
  if (shifted) text += " shifted";
  if (layout == Layout::interleaved) text += " interleaved";
  if (rns) text += " rns";
  return text;
}

Strided input_of(const Shape& shape, const Extent& extent) {
  return {shape.layout, shape.log_n, extent.batch, extent.limbs, extent.in_stride};
}

Strided output_of(const Shape& shape, const Extent& extent) {
  return {shape.layout, shape.log_out(), extent.batch, extent.limbs, extent.out_stride};
}

Extent checked_extent(const Shape& shape, Extent extent) {
  if (extent.batch == 0) fail("the batch must hold at least one transform");
  if (extent.in_stride == 0) extent.in_stride = input_of(shape, extent).tight_stride();
  if (extent.out_stride == 0) extent.out_stride = output_of(shape, extent).tight_stride();
  check_stride(input_of(shape, extent), "input");
  check_stride(output_of(shape, extent), "output");
  return extent;
}

Transform Transform::of(const Problem& given) {
  if (given.op != Op::lde && (given.log_blowup || given.lde_from))
    fail("a blow-up and lde-from need the operation lde, not {}", name_of(given.op));
  const Problem problem = with_defaults(given);
  check_combination(problem);
  const std::vector<Integer> moduli = checked_moduli(problem);
  if (!problem.roots.empty() && problem.roots.size() != moduli.size()) {
    fail("give one root for each modulus: there are {} roots and {} moduli", problem.roots.size(),
         moduli.size());
  }
  const bool lde = problem.op == Op::lde;
  const unsigned log_blowup = lde ? problem.log_blowup.value_or(1) : 0;
  if (const u64 log_out = u64{problem.log_n} + log_blowup; log_out > max_log_size)
    fail("a transform has at most 2^{} points, not 2^{}", max_log_size, log_out);

  Shape shape{.words = WordClass::of(moduli, word_bytes(problem, moduli)),
              .op = problem.op,
              .log_n = problem.log_n,
              .log_blowup = log_blowup,
              .from_evaluations = lde && problem.lde_from == LdeFrom::evaluations,
              .shifted = problem.ring == Ring::negacyclic || *problem.shift != 1,
              .order = *problem.order,
              .layout = *problem.layout,
              .rns = moduli.size() > 1,
              .input_bound = problem.input_bound};
  std::vector<Limb> limbs;
  for (std::size_t i = 0; i < moduli.size(); ++i) {
    limbs.push_back(make_limb(problem, shape, moduli[i], i));
  }
  if (shape.words.field == goldilocks) {
    shape.root_exponent = goldilocks_root_exponent(limbs[0], shape.log_out());
    shape.input_bound = 2;  // any word
  }
  const Extent extent{problem.batch, unsigned(limbs.size()), problem.in_stride, problem.out_stride};
  return {shape, limbs, *problem.form, checked_extent(shape, extent), extent};
}

std::string Transform::describe() const {
  std::string text = shape.key();
  if (shape.rns) text += formatted(", {} limbs", extent.limbs);
  if (extent.batch > 1) text += formatted(", batch {}", extent.batch);
  return text;
}

}  // namespace nttforge
