#include "tests/support/draws.hpp"

#include <set>

#include "generator/axes.hpp"
#include "generator/math/prime_field.hpp"
#include "generator/problem/flags.hpp"

namespace nttforge {

std::string Draws::moduli(unsigned log_order, bool allow_basis) {
  if (one_in(4)) return "--field goldilocks";
  if (one_in(3)) return "--field " + name_of(pick(values_of<Field>()));
  std::vector<u64> primes;
  for (unsigned limbs = allow_basis && one_in(2) ? between(2, 4) : 1; limbs > 0; --limbs) {
    const unsigned bits = one_in(3) ? between(log_order + 5, 64)
                                    : pick(std::array{30U, 31U, 32U, 60U, 61U, 62U, 63U, 64U});
    primes.push_back(ntt_primes(bits, between(1, 2), log_order)[0]);
  }
  const bool fits_32 = std::ranges::max(primes) < pow2(32);
  return formatted("--modulus {} --word-bits {}", fmt::join(primes, ","),
                   fits_32 && !one_in(4) ? 32 : 64);
}

std::string Draws::unchecked_problem(unsigned max_log_n) {
  const Op op =
      one_in(12) ? Op::reorder : pick(std::array{Op::forward, Op::inverse, Op::lde, Op::multiply});
  const unsigned log_n = one_in(8) ? between(0, 3) : between(2, max_log_n);
  const unsigned log_blowup = op == Op::lde ? between(0, 3) : 0;
  const bool negacyclic = op != Op::lde && op != Op::reorder && one_in(3);
  const bool interleaved = one_in(3);
  const bool shifts = op != Op::multiply && op != Op::reorder && !negacyclic;
  const bool call_shift = shifts && one_in(3);
  std::string flags =
      formatted("{} --log-n {} --op {} --batch {} --input-bound {}",
                moduli(log_n + log_blowup + 1, !interleaved && !call_shift), log_n, name_of(op),
                pick(std::array{1, 1, 2, 3, 5, 8, log_n < 9 ? 37 : 1}), 1 << between(0, 2));
  if (negacyclic) flags += " --ring negacyclic";
  if (interleaved)
    flags += pick(std::array{" --layout", " --in-layout", " --out-layout"}) +
             std::string(" interleaved");
  if (op == Op::lde) flags += lde_flags(log_blowup);
  if (op == Op::multiply) flags += product_flags();
  if (op != Op::multiply) flags += " --order " + name_of(pick(values_of<Order>()));
  if (shifts && (call_shift ? !one_in(6) : one_in(2))) flags += formatted(" --shift {}", random_());
  if (call_shift) flags += " --shift-from call";
  if (flags.find("--in2-from") == std::string::npos && one_in(5))
    flags += formatted(" --in-length {}", between(1, 1U << log_n));
  return flags +
         stride_and_root_flags(Transform::of(problems_from(parse_flag_line(flags))[0]), negacyclic);
}

std::string Draws::lde_flags(unsigned log_blowup) {
  std::string flags =
      formatted(" --log-blowup {} --lde-from {}", log_blowup, name_of(pick(values_of<LdeFrom>())));
  if (one_in(3)) {
    const unsigned first = between(0, (1U << log_blowup) - 1);
    flags += formatted(" --cosets {}..{}", first, between(first, (1U << log_blowup) - 1));
  }
  return flags;
}

std::string Draws::product_flags() {
  std::string flags = " --form " + name_of(pick(values_of<Form>()));
  if (one_in(3)) flags += " --in2-batch shared";
  if (one_in(3)) flags += " --in2-from evaluations";
  return flags;
}

std::string Draws::stride_and_root_flags(const Transform& tight, bool negacyclic) {
  std::string flags;
  if (one_in(3)) {
    const unsigned padding = between(0, 5);
    flags += formatted(" --in-stride {} --out-stride {}", tight.extent.in_stride + padding,
                       tight.extent.out_stride + (one_in(2) ? padding : between(0, 5)));
  }
  // Any odd power of a root has the same order.
  if (tight.shape.op != Op::reorder && !tight.shape.by_coset && one_in(3)) {
    std::vector<std::string> roots;
    for (const Limb& limb : tight.limbs) {
      roots.push_back(PrimeField(limb.modulus)
                          .pow(negacyclic ? limb.shift : limb.root, random_() | 1)
                          .to_string());
    }
    flags += formatted(" --root {}", fmt::join(roots, ","));
  }
  return flags;
}

std::string Draws::problem(unsigned max_log_n) {
  while (true) {
    try {
      return unchecked_problem(max_log_n);
    } catch (const InvalidInput&) {
      continue;  // too few primes of the width drawn
    }
  }
}

PassSchedule Draws::pass(const Shape& shape, const Target& target, unsigned start, unsigned bits,
                         bool two_legs) {
  const unsigned register_bits = between(bits > 0 ? 1 : 0, shape.words.bytes > 8 ? 2
                                                           : one_in(8)           ? 6
                                                                                 : 4);
  PassSchedule pass{
      .stages = {},
      .threads = 1U << (one_in(8) ? between(0, 10) : between(5, 8)),
      .elements = 1U << register_bits,
      .share = one_in(3) ? 1U << between(1, 3) : 1,
      .lds = pick(values_of<LdsStyle>()),
      .registers = one_in(4) ? pick(std::array{48U, 64U, 128U}) : 0,
      .wave = pick(target.wave_sizes),
      .pieces = shape.words.bytes > 8 ? 1U << between(0, 2) : 1,
      .form = one_in(4) ? ArithmeticForm::portable : ArithmeticForm::native,
      .direct = one_in(3),
      .preload = one_in(3),
      .early = target.dependent_launch && one_in(2),
      .evict = shape.words.bytes <= 8 && one_in(3),
      .vector = shape.words.bytes <= 8 && shape.has_layout(Layout::contiguous) && one_in(2),
      .cu_mode = target.is_rdna && one_in(2)};
  if (bits == 0) pass.stages.resize(walks_of(shape).size());
  const bool recurs = shape.words.step_bits > 1;
  for (const unsigned end = start + bits; start < end; start += pass.stages.back().bits) {
    const unsigned most = std::min({register_bits, end - start, shape.log_n - start % shape.log_n});
    pass.stages.push_back({one_in(2) ? most : between(1, most),
                           pick(std::array{Twiddles::table, Twiddles::product,
                                           recurs ? Twiddles::recurrence : Twiddles::table})});
  }
  if (two_legs && pass.stages.size() > 1) {
    pass.stages[between(1, unsigned(pass.stages.size()) - 1)].starts_leg = true;
    if (target.legs_may_wait && one_in(2)) {
      pass.evict = false;
      pass.lag = pick(std::array{0U, 1U, 5U, 64U});
    } else {
      pass.slab = pick(std::array{1U, 5U, 64U});
    }
  }
  return pass;
}

void Draws::vary(const Shape& shape, const Target& target, const Schedule& schedule,
                 PassSchedule& pass) {
  const auto try_value = [&](const Axis& axis, unsigned value) {
    const PassSchedule before = pass;
    axis.member.set(pass, value);
    if (!is_legal(shape, target, schedule)) pass = before;
  };
  // Few passes suit these two, so they are tried on a schedule that is legal already.
  try_value(Axis::named("loop"), one_in(3) ? 0 : 1);
  try_value(Axis::named("ahead"), one_in(2) ? between(1, 9) : 0);
  // So is every switch and choice, which a new one then joins by itself.
  for (const Axis& axis : axes()) {
    if (!axis.member.spellings.empty() && one_in(4))
      try_value(axis, pick(axis.values({shape, target, pass})));
  }
}

Schedule Draws::schedule(const Shape& shape, const Target& target, unsigned passes) {
  const unsigned total = total_bits(shape);
  bool may_pair = shape.words.bytes <= 8 && one_in(2);
  for (unsigned attempt = 1;; ++attempt) {
    may_pair = may_pair && attempt < 200;
    if (attempt % 300 == 0 && total > 0) ++passes;  // the transform does not fit in so few
    std::set<unsigned> ends{total};
    while (ends.size() < std::min(passes, total)) ends.insert(between(1, total));
    Schedule schedule;
    for (unsigned start = 0; const unsigned end : ends) {
      schedule.passes.push_back(pass(shape, target, start, end - start, may_pair && !one_in(3)));
      start = end;
    }
    if (!is_legal(shape, target, schedule)) continue;
    for (PassSchedule& pass : schedule.passes) vary(shape, target, schedule, pass);
    return schedule;
  }
}

}  // namespace nttforge
