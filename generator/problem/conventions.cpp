#include "generator/problem/conventions.hpp"

#include "generator/math/primes.hpp"
#include "generator/names.hpp"
#include "generator/problem/fields.hpp"

namespace nttforge {
namespace {

/// A library built on one field, with a root of its own.
struct OwnField {
  Field field;
  u64 root;  ///< Of the largest order that the field has.
  u64 lde_shift;
};

struct Habits {
  Layout layout = Layout::contiguous;
  Order forward = Order::nn;
  Order inverse = Order::nn;
  Order lde = Order::nn;
  LdeFrom lde_from = LdeFrom::coefficients;
  Form form = Form::plain;
  bool fhe = false;
  std::optional<OwnField> own{};
};

Habits habits_of(const Problem& problem) {
  using enum Order;
  constexpr u64 plonky2_root = 7277203076849721926;
  if (!problem.convention) return {};
  switch (*problem.convention) {
    case Convention::plonky3:
      return {.layout = Layout::interleaved,
              .lde = nr,
              .lde_from = LdeFrom::evaluations,
              .form = Form::montgomery};
    case Convention::plonky2:
      return {.own = OwnField{goldilocks, plonky2_root, 14293326489335486720U}};
    case Convention::winterfell:
      return {.form = Form::montgomery, .own = OwnField{goldilocks, plonky2_root, 7}};
    case Convention::risc0:
      return {.forward = rn,
              .inverse = nr,
              .lde = rn,
              .form = Form::montgomery,
              .own = OwnField{babybear, 137, 1}};
    case Convention::arkworks:
      return {.form = Form::montgomery};
    case Convention::gnark:
      return {.forward = nr, .inverse = rn, .lde = nr, .form = Form::montgomery};
    case Convention::seal:
    case Convention::openfhe:
    case Convention::lattigo:
      break;
  }
  return {.forward = nr, .inverse = rn, .fhe = true};
}

Order usual_order(const Habits& habits, Op op) {
  return std::array{habits.forward, habits.inverse, habits.lde, Order::nn, Order::nn}.at(
      std::size_t(op));
}

/// The named field that `problem` is in, by name or by its prime.
std::optional<Field> field_of(const Problem& problem) {
  const NamedField* named =
      problem.moduli.size() == 1 ? find_named_field(problem.moduli[0]) : nullptr;
  return named != nullptr ? named->id : problem.field;
}

Integer usual_shift(const Problem& problem, const Habits& habits) {
  if (problem.op != Op::lde || !problem.convention || habits.fhe) return 1;
  if (habits.own) return habits.own->lde_shift;
  if (const auto field = field_of(problem)) return named_field(*field).generator;
  fail("{} has no LDE shift for this modulus: give one", name_of(*problem.convention));
}

}  // namespace

Problem with_defaults(Problem problem) {
  Habits habits = habits_of(problem);
  if (problem.field && !problem.moduli.empty()) fail("give a field or moduli, not both");
  if (!problem.field && problem.moduli.empty()) {
    problem.field = habits.own ? habits.own->field : goldilocks;
  }
  const std::optional<Field> field = field_of(problem);
  if (habits.own && field != habits.own->field) {
    fail("the {} convention is for {} only", name_of(*problem.convention),
         name_of(habits.own->field));
  }
  if (habits.fhe && field && named_field(*field).modulus.bit_width() > 64)
    fail("the {} convention is for moduli below 2^64", name_of(*problem.convention));
  if (problem.convention == Convention::plonky3 && field == goldilocks) habits.form = Form::plain;

  problem.ring = problem.ring.value_or(habits.fhe ? Ring::negacyclic : Ring::cyclic);
  problem.order = problem.order.value_or(usual_order(habits, problem.op));
  problem.lde_from = problem.lde_from.value_or(habits.lde_from);
  problem.layout = problem.layout.value_or(habits.layout);
  problem.in_layout = problem.in_layout.value_or(*problem.layout);
  problem.out_layout = problem.out_layout.value_or(*problem.layout);
  problem.form = problem.form.value_or(habits.form);
  if (!problem.shift) problem.shift = usual_shift(problem, habits);
  if (habits.fhe && problem.word_bits == 0) problem.word_bits = 64;
  return problem;
}

Integer default_root(const Problem& problem, const PrimeField& field, unsigned log_order) {
  const Habits habits = habits_of(problem);
  if (habits.own) return field.pow(habits.own->root, pow2(field.two_adicity() - log_order));

  const auto root_from = [&](u64 base) {
    return field.pow(base, (field.modulus() - 1) >> log_order);
  };
  const bool negacyclic = problem.ring == Ring::negacyclic;
  const u64 prime = field.modulus().words[0];
  if (problem.convention == Convention::lattigo) return root_from(smallest_generator(prime, 3));

  // In a basis a named prime is one limb among others, and follows their rule.
  const NamedField* named = find_named_field(field.modulus());
  if (named != nullptr && !(negacyclic && (habits.fhe || problem.moduli.size() > 1))) {
    return root_from(named->generator);
  }
  const Integer root = root_from(smallest_non_residue(prime));
  return negacyclic ? smallest_root(prime, root.words[0], log_order) : root;
}

}  // namespace nttforge
