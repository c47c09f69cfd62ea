#include "generator/lowering/twists.hpp"

#include <limits>

#include "generator/lowering/shift.hpp"

namespace nttforge {
namespace {

constexpr u64 max_multiples_bytes = 16 << 20;  // a larger table has fewer pieces
constexpr std::size_t max_theta_bits = 14;     // a larger table of theta becomes two factors
constexpr std::size_t max_outer_bits = 16;     // of k, in the outer table of a product

unsigned log_m(const StageSpan& span) {
  return span.walk.twists_last() ? span.position : span.walk.log_n - span.position - span.bits;
}

std::vector<WeightedSlot> power_bits(const StageSpan& span) {
  std::vector<WeightedSlot> bits;
  for (unsigned i = 0; i < span.bits; ++i) {
    bits.push_back(
        {span.walk.slot(span.position + i), span.walk.twists_last() ? i : span.bits - 1 - i});
  }
  return bits;
}

/// The slots that theta depends on, weighted by what they add to the exponent of the root.
std::vector<WeightedSlot> theta_bits(const StageSpan& span) {
  const Walk& walk = span.walk;
  std::vector<WeightedSlot> bits;
  const auto add = [&](Slot slot, unsigned bit) { bits.push_back({slot, log_m(span) + bit}); };
  if (walk.twists_last()) {
    for (unsigned p = span.position + span.bits; p < walk.log_n; ++p) {
      add(walk.slot(p), walk.log_n - 1 - p);
    }
  } else {
    for (unsigned coset = 0; coset < walk.log_cosets; ++coset) add(walk.log_n + coset, coset);
    for (unsigned p = 0; p < span.position; ++p) add(walk.slot(p), walk.log_cosets + p);
  }
  return bits;
}

struct TwistBuilder {
  /// The position of the bit whose step divides by n, if this pass has it. It is one with a small
  /// table whose twiddles are mostly not 1 anyway: early in the walk, but not at its very start.
  std::optional<unsigned> scaling_position(const Walk& walk) const {
    if (!walk.inverse) return std::nullopt;
    if (walk.twists_last() || walk.log_n == 0) return std::max(walk.log_n, 1U) - 1;
    std::vector<StageSpan> spans;
    for (const Phase& phase : tile.phases) {
      if (phase.stage && phase.stage->walk.second == walk.second) spans.push_back(*phase.stage);
    }
    if (!spans.front().starts_walk()) return std::nullopt;
    return spans.size() > 1 ? spans[1].position : spans[0].bits - 1;
  }

  /// The slots of k that a product takes from its outer table: those that are the same
  /// throughout a wave. All waves then share an inner table that fits the first cache.
  static std::vector<WeightedSlot> outer_bits(const StageSpan& span, const Placement& placement) {
    std::vector<WeightedSlot> bits = theta_bits(span);
    std::erase_if(bits, [&](const auto& bit) {
      return placement.in_registers(bit.slot) || contains(placement.lanes(), bit.slot);
    });
    sort_by(bits, [&](const auto& bit) { return placement.find(bit.slot); });
    if (bits.size() > max_outer_bits) bits.erase(bits.begin(), bits.end() - max_outer_bits);
    return bits;
  }

  void add_table(Step& step, Table table, const std::vector<WeightedSlot>& theta,
                 const Placement& placement) {
    if (theta.empty() && !table.log_shift && !table.scaled) return;
    const bool theta_alone = step.recurrence || (step.powers.size() == 1 && !table.scaled);
    table.first_power = theta_alone ? 1 : 0;
    if (!theta_alone) {
      for (auto bit : step.powers) table.bits.push_back({bit, true});
    }
    for (auto bit : theta) table.bits.push_back({bit, false});

    // A load's worth of one thread's entries, then those of the other lanes, then the rest.
    sort_by(table.bits, [&](const auto& bit) { return placement.find(bit.slot); });
    const unsigned widest_pack = widest_access_bytes / shape.words.twiddle_bytes;
    auto front = table.bits.begin();
    for (auto bit = front; bit != table.bits.end() && table.pack < widest_pack; ++bit) {
      if (!placement.in_registers(bit->slot)) continue;
      std::rotate(front++, bit, bit + 1);
      table.pack *= 2;
    }

    const u64 room = std::min(max_multiples_bytes, table_budget(shape) / 16);
    while (pow2(table.piece_bits) < pieces && 2 * table.entries() * shape.words.bytes <= room)
      ++table.piece_bits;

    table.offset = tables.empty() ? 0 : tables.back().end();
    step.tables.push_back(tables.size());
    tables.push_back(std::move(table));
  }

  Step make_step(const Phase& phase, const StageSpan& span,
                 const std::vector<WeightedSlot>& outer) {
    const auto scaling = scaling_position(span.walk);
    Table table{.walk = span.walk, .bits = {}};
    table.scaled =
        scaling && *scaling >= span.position && *scaling < span.position + std::max(span.bits, 1U);
    if (span.walk.shifted && span.bits > 0) table.log_shift = log_m(span);

    std::vector<WeightedSlot> theta =
        span.bits > 0 ? theta_bits(span) : std::vector<WeightedSlot>{};
    std::erase_if(theta, [&](const WeightedSlot& bit) {
      return std::ranges::find(outer, bit.slot, &WeightedSlot::slot) != outer.end();
    });
    Step step{.powers = power_bits(span),
              .tables = {},
              .recurrence = phase.twiddles == Twiddles::recurrence && !table.scaled};
    if (step.recurrence && theta.size() > max_theta_bits) {
      sort_by(theta, [&](const auto& bit) { return phase.placement.find(bit.slot); });
      const auto middle = theta.begin() + std::ptrdiff_t(theta.size() / 2);
      add_table(step, {.walk = span.walk, .bits = {}}, {middle, theta.end()}, phase.placement);
      theta.erase(middle, theta.end());
    }
    add_table(step, table, theta, phase.placement);
    return step;
  }

  std::vector<Step> stage_steps(const Phase& phase) {
    const StageSpan& stage = *phase.stage;
    const std::optional<Shift> shift = Shift::of(shape, target, phase, pieces);
    const bool is_twisted_by_shift = shift && shift->coset_twist;
    std::vector<WeightedSlot> outer;
    if (phase.twiddles == Twiddles::product && stage.bits > 0)
      outer = outer_bits(stage, phase.placement);
    if (is_twisted_by_shift) outer = theta_bits(stage);
    std::vector<Step> steps;
    unsigned done = 0;
    do {
      const unsigned bits = std::min(stage.bits - done, shape.words.step_bits);
      steps.push_back(make_step(phase, {stage.walk, stage.position + done, bits}, outer));
      done += bits;
    } while (done < stage.bits);

    if (!outer.empty() && !is_twisted_by_shift) {
      Step twist{.powers = power_bits(stage), .tables = {}, .has_butterflies = false};
      add_table(twist, {.walk = stage.walk, .bits = {}}, outer, phase.placement);
      steps.insert(stage.walk.twists_last() ? steps.end() : steps.begin(), twist);
    }
    return steps;
  }

  const Shape& shape;
  const Target& target;
  const Tile& tile;
  unsigned pieces;
  std::vector<Table>& tables;
};

}  // namespace

std::vector<std::vector<Step>> steps_of(const Shape& shape, const Target& target, const Tile& tile,
                                        unsigned pieces, std::vector<Table>& tables) {
  TwistBuilder builder{shape, target, tile, pieces, tables};
  std::vector<std::vector<Step>> steps;
  for (const Phase& phase : tile.phases)
    steps.push_back(phase.stage ? builder.stage_steps(phase) : std::vector<Step>{});
  return steps;
}

u64 table_budget(const Shape& shape) {
  constexpr unsigned large = 24;
  return shape.log_out() < large ? std::numeric_limits<u64>::max()
                                 : pow2(shape.log_out()) * shape.words.bytes / 4;
}

}  // namespace nttforge
