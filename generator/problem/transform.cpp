#include "generator/problem/transform.hpp"

#include "generator/math/primes.hpp"
#include "generator/names.hpp"
#include "generator/problem/conventions.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_log_span = 48;

void check_combination(const Problem& problem) {
  const bool shifted = *problem.shift != 1 || problem.shift_from == ShiftFrom::call;
  if (problem.ring == Ring::negacyclic && shifted)
    fail("a negacyclic transform takes no shift: its points are a coset already");
  if (problem.ring == Ring::negacyclic && problem.op == Op::lde)
    fail("an LDE is cyclic only: a negacyclic ring has no larger domain");
  if (problem.op == Op::multiply && (shifted || problem.order != Order::nn))
    fail("multiply takes no shift or order: it maps coefficients to coefficients");
  if (problem.moduli.size() > 1 &&
      (problem.in_layout == Layout::interleaved || problem.out_layout == Layout::interleaved))
    fail("an RNS basis cannot be interleaved: it is laid out [polynomial][limb][n]");
  if (!contains(std::array{1U, 2U, 4U}, problem.input_bound))
    fail("the input bound is {}; it must be 1, 2 or 4", problem.input_bound);
}

/// The members that only some operations take.
void check_options(const Problem& problem) {
  if (problem.op != Op::lde && (problem.log_blowup || problem.lde_from || problem.cosets))
    fail("a blow-up, lde-from and cosets need the operation lde, not {}", name_of(problem.op));
  if (problem.op != Op::multiply && (problem.in2_from || problem.in2_batch))
    fail("in2-from and in2-batch need the operation multiply, not {}", name_of(problem.op));
  if (problem.op == Op::reorder &&
      (problem.shift.value_or(1) != 1 || problem.shift_from == ShiftFrom::call ||
       !problem.roots.empty()))
    fail("reorder takes no shift or root");
  if (problem.shift_from == ShiftFrom::call && problem.moduli.size() > 1)
    fail("a shift for each call needs a single modulus");
  if (problem.in_length && problem.in2_from == LdeFrom::evaluations)
    fail("in-length cannot shorten a second input that holds evaluations");
}

u64 checked_in_length(const Problem& problem) {
  const u64 n = pow2(problem.log_n);
  const u64 length = problem.in_length.value_or(n);
  if (length == 0 || length > n)
    fail("in-length is {}; it must be from 1 to n, which is {}", length, n);
  return length < n ? length : 0;
}

/// Makes an LDE's shape and limbs those of one transform for each coset. Returns their number.
u64 split_into_cosets(const Cosets& cosets, Shape& shape, std::vector<Limb>& limbs) {
  const u64 all = pow2(std::exchange(shape.log_blowup, 0));
  if (cosets.first > cosets.last || cosets.last >= all)
    fail("the cosets {}..{} are no range within 0..{}", cosets.first, cosets.last, all - 1);
  if (cosets.last - cosets.first >= max_cosets) fail("a range has at most {} cosets", max_cosets);
  shape.by_coset = shape.shifted = true;
  shape.listed_items = few_items;
  for (Limb& limb : limbs) {
    const PrimeField field(limb.modulus);
    limb.first_coset = field.pow(limb.root, cosets.first);
    limb.next_coset = std::exchange(limb.root, field.pow(limb.root, all));
  }
  return cosets.last - cosets.first + 1;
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
  if (shape.op == Op::reorder) return {modulus, 1, 1};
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
  if (buffer.batch > pow2(max_log_span) || u128{buffer.rows()} * buffer.stride > pow2(max_log_span))
    fail("the {} would span more than 2^{} elements", side, max_log_span);
}

}  // namespace

std::string Shape::key() const {
  std::string text = formatted("{} {} 2^{}", words.name(), name_of(op), log_n);
  if (op == Op::lde) text += formatted("x{}", pow2(log_blowup));
  if (from_evaluations) text += " from-evaluations";
  if (op != Op::multiply) text += " " + name_of(order);
  if (shifted) text += " shifted";
  if (in_layout == out_layout && in_layout == Layout::interleaved) text += " interleaved";
  if (in_layout != out_layout)
    text += formatted(" {}-to-{}", name_of(in_layout), name_of(out_layout));
  for (const auto& [has, name] : {std::pair{rns, " rns"},
                                  {call_shift, " call-shift"},
                                  {short_input, " short"},
                                  {by_coset, " by-coset"},
                                  {in2_evaluated, " in2-evaluations"},
                                  {in2_shared, " in2-shared"}}) {
    if (has) text += name;
  }
  return text;
}

std::string Shape::code_key() const {
  return formatted("{} {} {} {} {} {}", key(), words.fold_bit, words.fold_slack, listed_items,
                   input_bound, root_exponent);
}

Shape Shape::plainer() const {
  Shape plain = *this;
  plain.shifted = shifted || call_shift;
  plain.call_shift = plain.short_input = plain.in2_evaluated = plain.in2_shared = false;
  return plain;
}

Strided input_of(const Shape& shape, const Extent& extent) {
  const u64 points = shape.short_input ? extent.in_length : pow2(shape.log_n);
  return {shape.in_layout, points, extent.batch, extent.limbs, extent.in_stride};
}

Strided second_input_of(const Shape& shape, const Extent& extent) {
  Strided layout = input_of(shape, extent);
  if (!shape.in2_shared) return layout;
  layout.batch = 1;
  layout.stride = layout.tight_stride();
  return layout;
}

Strided output_of(const Shape& shape, const Extent& extent) {
  return {shape.out_layout, pow2(shape.log_out()), extent.batch,
          extent.limbs,     extent.out_stride,     extent.cosets};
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
  check_options(given);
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

  const bool call_shift = problem.shift_from == ShiftFrom::call;
  const u64 in_length = checked_in_length(problem);
  Shape shape{.words = WordClass::of(moduli, word_bytes(problem, moduli)),
              .op = problem.op,
              .log_n = problem.log_n,
              .log_blowup = log_blowup,
              .from_evaluations = lde && problem.lde_from == LdeFrom::evaluations,
              .shifted = problem.op != Op::reorder &&
                         (problem.ring == Ring::negacyclic || (*problem.shift != 1 && !call_shift)),
              .order = *problem.order,
              .in_layout = *problem.in_layout,
              .out_layout = *problem.out_layout,
              .rns = moduli.size() > 1,
              .call_shift = call_shift,
              .short_input = in_length != 0,
              .in2_evaluated = problem.in2_from == LdeFrom::evaluations,
              .in2_shared = problem.in2_batch == In2Batch::shared,
              .input_bound = problem.input_bound};
  std::vector<Limb> limbs;
  for (std::size_t i = 0; i < moduli.size(); ++i) {
    limbs.push_back(make_limb(problem, shape, moduli[i], i));
  }
  const u64 cosets = problem.cosets ? split_into_cosets(*problem.cosets, shape, limbs) : 1;
  if (shape.words.field == goldilocks) {
    if (shape.op != Op::reorder)
      shape.root_exponent = goldilocks_root_exponent(limbs[0], shape.log_out());
    shape.input_bound = 2;  // any word
  }
  const Extent extent{problem.batch,     unsigned(limbs.size()),
                      problem.in_stride, problem.out_stride,
                      in_length,         cosets};
  return {shape,         limbs,
          *problem.form, checked_extent(shape, extent),
          extent,        shape.rns || !problem.batch.is_given()};
}

Integer Transform::shift_of(unsigned limb, u64 coset) const {
  const auto& [modulus, root, shift, first_coset, next_coset] = limbs[limb];
  if (!shape.by_coset) return shift;
  const PrimeField field(modulus);
  return field.mul(field.mul(shift, first_coset), field.pow(next_coset, coset));
}

Transform Transform::resized(u64 batch, unsigned limb_count) const {
  Transform other = *this;
  other.extent = checked_extent(shape, {batch, limb_count, 0, 0, extent.in_length, extent.cosets});
  return other;
}

std::string Transform::describe() const {
  std::string text = shape.key();
  if (shape.rns) text += formatted(", {} limbs", extent.limbs);
  if (shape.by_coset) text += formatted(", {} cosets", extent.cosets);
  if (extent.batch > 1) text += formatted(", batch {}", extent.batch);
  return text;
}

}  // namespace nttforge
