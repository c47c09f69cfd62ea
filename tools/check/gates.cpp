#include "tools/check/gates.hpp"

#include <random>
#include <set>

#include "runtime/spot_check.hpp"
#include "tools/check/edge_values.hpp"

namespace nttforge {
namespace {

/// The first and last outputs, and others at random.
std::vector<Element> sample_outputs(const Transform& transform, unsigned count) {
  const Extent& extent = transform.extent;
  const u64 size = extent.cosets << transform.shape.log_out();
  std::vector<Element> elements{{0, 0, 0}, {extent.batch - 1, extent.limbs - 1, size - 1}};
  std::mt19937_64 random(count);
  while (elements.size() < count) {
    elements.push_back(
        {random() % extent.batch, unsigned(random() % extent.limbs), random() % size});
  }
  return elements;
}

void expect_output(Workbench& bench, Element element, const Integer& expected) {
  const Integer actual = bench.read_output(element);
  if (actual == expected) return;
  fail<Error>("output {} of transform {}, limb {}, is {} and should be {}", element.position,
              element.member, element.limb, actual.to_string(), expected.to_string());
}

void check_addresses(const MemoryAccess& access) {
  const Placement& placement = access.placement;
  std::multiset<u32> weights;
  for (const auto* slots :
       {&placement.registers, &placement.threads, &placement.rows, &placement.blocks}) {
    for (const Slot slot : *slots) weights.insert(access.view.addresses.at(slot));
  }
  for (unsigned bit = 0; bit < width_of(access.view.addresses); ++bit) {
    if (weights.count(1U << bit) != 1)
      fail<Error>("address bit {} is not set by exactly one slot", bit);
  }
}

void check_lds(const LdsLayout& lds, const Placement& placement) {
  std::vector<Slot> slots = placement.threads;
  append(slots, placement.registers);
  std::vector<bool> taken(lds.elements);
  for (u32 element = 0; element < pow2(unsigned(slots.size())); ++element) {
    const u32 index = lds.index(slots, element);
    if (index >= taken.size() || taken[index])
      fail<Error>("LDS index {} is out of range or used twice", index);
    taken[index] = true;
  }
}

}  // namespace

std::string check_first_use(const LoadedPlan& plan) {
  if (plan.choice().demoted) throw Error(plan.choice().reason);
  return "the loader did not have to fall back on portable code";
}

std::string check_arithmetic(Engine& engine, const LoadedPlan& plan) {
  const WordClass& words = plan.transform().shape.words;
  const auto [narrowest, widest] = std::ranges::minmax(plan.transform().limbs, {}, &Limb::modulus);
  std::set<std::pair<ArithmeticForm, unsigned>> forms;
  for (const Pass& pass : plan.passes()) forms.emplace(pass.schedule.form, pass.schedule.wave);
  std::size_t checked = 0;
  for (const Integer& modulus : std::set{narrowest.modulus, widest.modulus}) {
    const PrimeField field(modulus);
    const std::vector<Contract> contracts = words.contracts(words, field);
    for (const auto& [form, wave] : forms) {
      const Kernel kernel = contract_kernel(words, engine.target(), contracts, form, wave);
      if (const auto broken = find_broken_contract(engine, kernel, field, contracts))
        throw Error(*broken);
    }
    checked = contracts.size();
  }
  return formatted("{} operations of {} hold on edge values", checked, words.name());
}

bool shows_root(const Shape& shape) {
  return total_bits(shape) > 0 && !shape.walks_twice() && !shape.short_input;
}

// The polynomial X has the values S and S W at the first two points. An inverse turns a 1 at the
// first point, and one at the second, into two coefficients of X whose ratio is W too.
std::string check_roots(const Engine& engine, const LoadedPlan& plan) {
  const Transform& transform = plan.transform();
  const Shape& shape = transform.shape;
  const u64 input_one = shape.reversed_in() ? pow2(shape.log_n - 1) : 1;
  const u64 output_one = shape.reversed_out() ? pow2(shape.log_out() - 1) : 1;
  for (unsigned limb = 0; limb < transform.limbs.size(); ++limb) {
    std::vector<Integer> pair = run_sparse(engine, plan, limb, {{input_one, 1}}, {0, output_one});
    if (shape.op == Op::inverse)
      pair = {pair[1], run_sparse(engine, plan, limb, {{0, 1}}, {output_one})[0]};
    const PrimeField field(transform.limbs[limb].modulus);
    const Integer root = field.mul(field.reduce(pair[1]), field.inverse(field.reduce(pair[0])));
    if (root != transform.limbs[limb].root || !field.has_order(root, shape.log_out())) {
      fail<Error>("the outputs of limb {} step by {}, and the root is {}", limb, root.to_string(),
                  transform.limbs[limb].root.to_string());
    }
  }
  return formatted("the outputs step by {}, of order 2^{}",
                   shape.rns ? "each limb's root" : transform.limbs[0].root.to_string(),
                   shape.log_out());
}

std::string check_layouts(const std::vector<Pass>& passes) {
  for (const Pass& pass : passes) {
    for (const Leg& leg : pass.legs) {
      for (const Operation& operation : leg.operations) {
        if (const auto* load = std::get_if<Load>(&operation)) check_addresses(*load);
        if (const auto* store = std::get_if<Store>(&operation)) check_addresses(*store);
        if (const auto* put = std::get_if<Put>(&operation)) check_lds(leg.lds, put->placement);
        if (const auto* get = std::get_if<Get>(&operation)) check_lds(leg.lds, get->placement);
      }
    }
  }
  return "each input, LDS and output layout is a bijection";
}

std::string check_deltas(const Engine& engine, const LoadedPlan& plan) {
  const u64 last = plan.transform().input().points - 1;
  const std::set<u64> positions{0, std::min<u64>(1, last), last / 3, last};
  for (const u64 position : positions) {
    if (const auto mismatch = spot_check(engine, plan, {{position, 1}})) {
      fail<Error>("with a 1 at input {} alone, {}", position, *mismatch);
    }
  }
  return formatted("{} unit vectors, at {} outputs each", positions.size(), spot_check_outputs);
}

std::string check_samples(Workbench& bench, const Plan& plan, unsigned count) {
  bench.queue().execute(plan, bench.call());
  return check_latest_output(bench, count);
}

std::string check_latest_output(Workbench& bench, unsigned count) {
  for (const Element element : sample_outputs(bench.transform(), count)) {
    expect_output(bench, element, direct_output(bench.transform(), bench.operands(), element));
  }
  return formatted("{} outputs equal direct evaluation", count);
}

std::string check_everything(Workbench& bench, const Plan& plan) {
  bench.compute_reference();
  if (!bench.matches(plan))
    fail<Error>("the output, or the memory around it, differs from the CPU's");
  const std::optional<bool> in_place = bench.matches_in_place(plan);
  if (in_place == false) fail<Error>("in place, the output differs from the CPU's");
  if (!bench.inputs_intact()) fail<Error>("the input was changed");
  const Transform& transform = bench.transform();
  return formatted("all {} outputs equal the CPU's radix-2 transform{}",
                   transform.extent.cosets * transform.count() << transform.shape.log_out(),
                   in_place ? ", in and out of place" : "");
}

}  // namespace nttforge
