#include "generator/lowering/operations.hpp"

namespace nttforge {
namespace {

Barrier barrier_between(const Placement& from, const Placement& to) {
  return {!std::ranges::equal(from.waves(), to.waves())};
}

struct Lister {
  void list(const View& from, const View& to) {
    const auto& phases = tile.phases;
    // The phases before this one belong to the first walk.
    std::size_t middle = 0;
    for (std::size_t i = 0; i < phases.size(); ++i) {
      if (phases[i].stage && !phases[i].stage->walk.second) middle = i + 1;
    }
    if (leg.joins && shape.in2_evaluated) {
      add(Load{access(evaluations(), phases[middle - 1].placement), shape.input_bound});
    } else if (leg.joins) {
      add_phases(second_operand(from), 0, middle);
    }
    if (leg.joins) add(Reduce{shape.words.held_bound, "a factor must be"}, Hold{});
    if (leg.joins && !shape.in2_evaluated && tile.exchanges())
      add(barrier_between(phases[middle - 1].placement, tile.first()));
    add_phases(from, 0, middle);
    if (leg.joins) add(Reduce{shape.words.factor_bound, "a factor must be"}, Multiply{});
    if (tile.loop_bits > 0) add(reduce_after(*phases[middle - 1].stage, false), Hold{}, Repeat{});
    add_phases(from, middle, phases.size());
    add(reduce_after(tile.last_stage(), leg.is_last), Store{access(to, tile.last())});
    if (tile.loop_bits > 0) add(barrier_between(tile.last(), phases[middle - 1].placement));
  }

  template <class... Kinds>
  void add(Kinds... more) {
    (leg.operations.emplace_back(std::move(more)), ...);
  }

  View second_operand(View view) const {
    view.buffer = "in2";
    view.is_shared = shape.in2_shared;
    return view;
  }

  /// A forward walk leaves each slot where the order nr puts it.
  View evaluations() const {
    View view{"", shape.in_layout, {}, true, Hint::none};
    for (Slot slot = 0; slot < shape.log_n; ++slot) view.addresses.at(slot) = 1U << slot;
    return second_operand(view);
  }

  MemoryAccess access(const View& view, const Placement& placement) const {
    return {view, placement,
            view.is_short || view.layout == Layout::interleaved
                ? 0
                : tile.log_vector(placement, view.addresses)};
  }

  /// The bound that passes agree on for values before or after `span`. Twisting last leaves few
  /// values large, and it is cheaper to reduce those than to doubt them all.
  unsigned rest_bound(const StageSpan& span, bool after) const {
    const Walk next = after && span.ends_walk() ? walks_of(shape).back() : span.walk;
    return next.twists_last() ? shape.words.twisted_bound : shape.words.rest_bound;
  }

  Reduce reduce_after(const StageSpan& span, bool for_good) const {
    if (shape.op == Op::reorder) return {~0U, "nothing is computed"};
    if (for_good) return {1, "an output must be"};
    return {rest_bound(span, true), "later steps expect"};
  }

  void add_put(const View& source, std::size_t index) {
    const Phase& previous = tile.phases[index - 1];
    // Values are reduced for good before the last exchange, while their bounds are still known.
    if (previous.stage)
      add(reduce_after(*previous.stage, leg.is_last && !tile.phases[index].stage));
    if (pass.ahead > 0 && source.buffer != "in2" && !source.is_short &&
        index == tile.last_exchanged_stage()) {
      const Placement whole_tile{.blocks = tile.first().blocks};
      add(Prefetch{{source, whole_tile}});
      if (leg.joins && !shape.in2_evaluated && !shape.in2_shared)
        add(Prefetch{{second_operand(source), whole_tile}});
    }
    add(Put{previous.placement});
  }

  void add_phases(const View& source, std::size_t first, std::size_t end) {
    for (std::size_t index = first; index < end; ++index) {
      const Phase& phase = tile.phases[index];
      const Placement& previous = tile.phases[std::max<std::size_t>(index, 1) - 1].placement;
      const bool exchanges = previous != phase.placement;
      if (exchanges) add_put(source, index);
      if (phase.stage) add(StartStage{phase});
      if (index == 0) {
        add(Load{access(source, phase.placement),
                 tile.is_first() ? shape.input_bound : rest_bound(tile.first_stage(), false)});
      }
      if (exchanges) add(Get{barrier_between(previous, phase.placement), phase.placement});
      const std::optional<Shift> shift = Shift::of(shape, target, phase, pass.pieces);
      if (shift && !phase.stage->walk.inverse) add(*shift);
      for (const Step& step : steps[index]) add(step);
      if (shift && phase.stage->walk.inverse) add(*shift);
    }
  }

  const Shape& shape;
  const Target& target;
  const PassSchedule& pass;
  Leg& leg;
  std::vector<std::vector<Step>> steps;
  const Tile& tile = leg.tile;
};

}  // namespace

Weights View::logical_index() const {
  Weights logical = addresses;
  for (u32& weight : logical)
    weight = reversed ? u32(reverse_bits(weight, width_of(addresses))) : weight;
  return logical;
}

void Leg::list_operations(const Shape& shape, const Target& target, const PassSchedule& pass,
                          bool is_second, std::vector<Table>& tables) {
  const bool short_runs = tile.layouts.in == Layout::contiguous && shape.words.is_machine_word() &&
                          pow2(tile.log_tile_run(tile.in)) * shape.words.bytes < cache_line_bytes;
  const bool reversed_in = tile.is_first() ? shape.reversed_in() : shape.reversed_out();
  View from{"in", tile.layouts.in, tile.in, reversed_in, short_runs ? Hint::widely : Hint::none};
  from.is_short = shape.short_input && tile.is_first();
  View to{"out", tile.layouts.out, tile.out, shape.reversed_out(), Hint::none};
  // Legs that wait always evict: their two ends would otherwise push out what lies between them.
  const bool evicts = pass.waits() || pass.evict;
  if (evicts) from.hint = Hint::once;
  if (evicts && (pass.has_two_legs() ? is_second : is_last)) to.hint = Hint::once;
  if (is_second) from.hint = Hint::fresh;
  if (pass.has_two_legs()) (is_second ? from : to).buffer = "via";
  operations.reserve(12 * tile.phases.size());
  Lister{shape, target, pass, *this, steps_of(shape, target, tile, pass.pieces, tables)}.list(from,
                                                                                              to);
}

}  // namespace nttforge
