// The context of templates/pass.j2: each operation of a pass, with the numbers that print it.
#include <set>

#include "generator/code/kernel.hpp"
#include "generator/code/step_writer.hpp"

namespace nttforge {
namespace {

using nlohmann::json;

std::string kernel_name(const Shape& shape, const Pass& pass) {
  std::vector<u64> radices;
  for (const Stage& stage : pass.schedule.stages) radices.push_back(pow2(stage.bits));
  const StageSpan& first = pass.first().tile.first_stage();
  std::string name = formatted("{}_{}_n{}_from{}_r{}_t{}", shape.words.name(), name_of(shape.op),
                               shape.log_n, first.position + (first.walk.second ? shape.log_n : 0),
                               fmt::join(radices, "x"), pass.schedule.threads);
  std::ranges::replace(name, '-', '_');
  return name;
}

unsigned declared_limbs(const Shape& shape) {
  return std::max(shape.listed_items > 0 || !shape.rns ? 1 : max_limbs, shape.listed_items);
}

/// Visits a leg's operations in order, and follows the bounds of its registers.
struct LegWriter {
  void operator()(const Load& load) {
    arithmetic->assume(bound = load.bound);
    add("load", access_context(load, leg.tile));
  }

  void operator()(const Store& store) { add("store", access_context(store, leg.tile)); }

  void operator()(const Prefetch& prefetch) {
    add("prefetch", access_context(prefetch, leg.tile))["bytes"] =
        pow2(leg.tile.log_tile_run(prefetch.view.addresses)) * shape.words.bytes;
  }

  void operator()(const Put& put) { add("put", lds_context(leg.lds, put.placement)); }

  void operator()(const Get& get) {
    arithmetic->assume(bound);
    add("get", lds_context(leg.lds, get.placement))["crosses_waves"] = get.crosses_waves;
  }

  void operator()(const Barrier& barrier) {
    add("barrier", {{"crosses_waves", barrier.crosses_waves}});
  }

  void operator()(const StartStage& start) {
    steps.start(start);
    placement = &start.placement;
    latest_stage = operations.size();
    add("stage", {{"radix", pow2(start.stage->bits)},
                  {"inverse", start.stage->walk.inverse},
                  {"slots", slot_set(start.stage->slots())},
                  {"tables", json::array()}});
  }

  void operator()(const Step& step) {
    steps.write(step);
    json& stage = operations[latest_stage];
    for (json& preload : steps.take_statements(true))
      stage["statements"].push_back(std::move(preload));
    // A product's second operand finds the tables that its first declared.
    for (const std::size_t index : step.tables) {
      if (!declared_tables.insert(index).second) continue;
      stage["tables"].emplace_back(table_context(pass.tables[index], *placement))["number"] = index;
    }
    Slots slots;
    for (const WeightedSlot& power : step.powers) slots.push_back(power.slot);
    add("step", {{"slots", slot_set(slots)},
                 {"tables", step.tables},
                 {"recurrence", step.recurrence},
                 {"has_butterflies", step.has_butterflies}});
  }

  void operator()(const Reduce& reduce) {
    bound = arithmetic->settle(reduce.bound);
    if (add("reduce", {{"bound", reduce.bound}, {"purpose", reduce.purpose}})["statements"].empty())
      operations.erase(operations.size() - 1);
  }

  void operator()(const Shift& shift) {
    json windows = json::array();
    for (u64 first = 0; const Slots& window : shift.windows) {
      Weights entry{};
      for (unsigned bit = 0; bit < window.size(); ++bit) entry.at(window[bit]) = 1U << bit;
      windows.push_back({{"first", first}, {"index", sum_context(shift.placement, entry)}});
      first += pow2(unsigned(window.size()));
    }
    Weights entry{};
    for (unsigned bit = 0; bit < shift.entry_slots.size(); ++bit)
      entry.at(shift.entry_slots[bit]) = shift.pieces << bit;
    add("shift", {{"windows", windows},
                  {"coset", sum_context(shift.placement, entry)},
                  {"twiddle", steps.write(shift)}});
  }

  void operator()(const Hold& /*hold*/) { add("hold", json::object()); }
  void operator()(const Repeat& /*repeat*/) {
    add("repeat", {{"cosets", pow2(leg.tile.loop_bits)}});
  }

  void operator()(const Multiply& /*multiply*/) {
    for (unsigned reg = 0; reg < 1U << placement->registers.size(); ++reg)
      arithmetic->pointwise(reg);
    add("multiply", json::object());
  }

  /// With the statements that have been written since the last one. `id` keeps its variables apart.
  json& add(const char* kind, json members) {
    members["statements"] = steps.take_statements();
    members.update({{"kind", kind}, {"id", ++counts[kind]}});
    members["tile"] = {{"blocks", pow2(unsigned(leg.tile.first().blocks.size()))},
                       {"strands", pow2(leg.tile.all_strand_bits())},
                       {"transposes", leg.tile.transposes()}};
    return operations.emplace_back(std::move(members));
  }

  const Shape& shape;
  const Pass& pass;
  const Leg& leg;
  json& operations;
  std::unique_ptr<Arithmetic> arithmetic = shape.words.arithmetic(shape, pass.schedule.elements);
  StepWriter steps{pass, *arithmetic};
  const Placement* placement = nullptr;
  std::size_t latest_stage = 0;  ///< Its place in `operations`.
  std::set<std::size_t> declared_tables{};
  unsigned bound = 1;  ///< On every register, after the latest Load or Reduce.
  std::map<std::string_view, unsigned> counts{};
};

}  // namespace

unsigned most_listed_items(const Shape& shape, const Target& target) {
  const std::size_t room = (target.argument_bytes - sizeof(PassArguments) + sizeof(PassList)) /
                           sizeof(PassList{}.items[0]);
  return shape.call_shift ? few_items : unsigned(std::min(room, PassList{}.items.size()));
}

u64 shift_entries_offset(const Shape& shape) {
  return declared_limbs(shape) * (shape.listed_items > 0 ? sizeof(ArgumentsOfItem<void, void>)
                                                         : sizeof(ArgumentsOfLimb<void>));
}

Kernel pass_kernel(const Shape& shape, const Target& target, const Pass& pass) {
  json context{
      {"problem", shape.key()},
      {"schedule_text", pass.schedule.to_string(true)},
      {"field", field_context(shape.words)},
      {"max_limbs", declared_limbs(shape)},
      {"lists_items", shape.listed_items > 0},
      {"shift", nullptr},
      {"lds_elements", pass.lds_bytes / shape.words.bytes},
      {"two_legs", pass.has_two_legs()},
      {"waits", pass.waits()},
      {"chunk_counters", chunk_counters},
      {"chunk_tiles", pass.first().tile.adjacent_strands() ? json() : json(pass.chunk_tiles(1))},
      {"operations", json::array()}};
  if (const Shift* shift = pass.shift())
    context["shift"] = {{"registers", shift->register_entries()},
                        {"windows", std::max<u64>(1, shift->window_entries())}};
  for (const Leg& leg : pass.legs) {
    LegWriter writer{shape, pass, leg, context["operations"]};
    writer.add("leg", tile_context(leg.tile))
        .update({{"ordinal", &leg == &pass.first() ? "first" : "second"}, {"holds", leg.holds()}});
    for (const Operation& operation : leg.operations) std::visit(writer, operation);
  }
  Kernel kernel = render_kernel("pass.j2", kernel_name(shape, pass), std::move(context), target,
                                pass.schedule, pass.lds_bytes);
  kernel.awaits_input = target.dependent_launch;
  return kernel;
}

}  // namespace nttforge
