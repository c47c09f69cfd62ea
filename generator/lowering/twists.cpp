#include "generator/lowering/twists.hpp"

#include <limits>

namespace nttforge {
namespace {

constexpr unsigned load_bytes = 16;
constexpr u64 table_alignment = 32;            // entries: a cache line or more
constexpr u64 max_multiples_bytes = 16 << 20;  // a larger table has fewer pieces
constexpr std::size_t max_theta_bits = 14;     // a larger table of theta becomes two factors
constexpr std::size_t max_outer_bits = 16;     // of k, in the outer table of a product

/// Only Goldilocks has constant twiddles that cost less than those from a table.
unsigned max_step_bits(const WordClass& words) {
  return words.family == WordClass::Family::goldilocks ? 6 : 1;
}

unsigned log_m(const StageSpan& span) {
  return span.sweep.twists_last() ? span.position : span.sweep.log_n - span.position - span.bits;
}

std::vector<WeightedSlot> power_bits(const StageSpan& span) {
  std::vector<WeightedSlot> bits;
  for (unsigned i = 0; i < span.bits; ++i) {
    bits.push_back(
        {span.sweep.slot(span.position + i), span.sweep.twists_last() ? i : span.bits - 1 - i});
  }
  return bits;
}

/// The slots that theta depends on, weighted by what they add to the exponent of the root.
std::vector<WeightedSlot> theta_bits(const StageSpan& span) {
  const Sweep& sweep = span.sweep;
  std::vector<WeightedSlot> bits;
  const auto add = [&](Slot slot, unsigned bit) { bits.push_back({slot, log_m(span) + bit}); };
  if (sweep.twists_last()) {
    for (unsigned p = span.position + span.bits; p < sweep.log_n; ++p) {
      add(sweep.slot(p), sweep.log_n - 1 - p);
    }
  } else {
    for (unsigned coset = 0; coset < sweep.log_cosets; ++coset) add(sweep.log_n + coset, coset);
    for (unsigned p = 0; p < span.position; ++p) add(sweep.slot(p), sweep.log_cosets + p);
  }
  return bits;
}

class TwistBuilder {
 public:
  TwistBuilder(const Shape& shape, const Tile& tile, unsigned pieces, u64 offset)
      : shape_(shape), tile_(tile), pieces_(pieces) {
    twists_.end = offset;
    twists_.pack = std::max(1U, load_bytes / shape.words.twiddle_bytes());
  }

  Twists build() {
    for (std::size_t i = 0; i < tile_.phases.size(); ++i) {
      twists_.steps.push_back(tile_.phases[i].stage ? stage_steps(i) : std::vector<Step>{});
    }
    return std::move(twists_);
  }

 private:
  /// The position of the bit whose step divides by n, if this pass has it. It is one with a small
  /// table whose twiddles are mostly not 1 anyway: early in the sweep, but not at its very start.
  std::optional<unsigned> scaling_position(const Sweep& sweep) const {
    if (!sweep.inverse) return std::nullopt;
    if (sweep.twists_last() || sweep.log_n == 0) return std::max(sweep.log_n, 1U) - 1;
    std::vector<StageSpan> spans;
    for (const Phase& phase : tile_.phases) {
      if (phase.stage && phase.stage->sweep.second == sweep.second) spans.push_back(*phase.stage);
    }
    if (!spans.front().starts_sweep()) return std::nullopt;
    return spans.size() > 1 ? spans[1].position : spans[0].bits - 1;
  }

  /// Sorts first what one thread or wave reads together.
  std::pair<int, unsigned> nearness(Slot slot, const Placement& placement) const {
    if (const auto bit = index_of(placement.threads, slot)) return {0, *bit};
    if (const auto bit = index_of(placement.registers, slot)) return {1, *bit};
    if (const auto bit = index_of(tile_.folded_slots, slot)) return {2, *bit};
    return {3, index_of(tile_.block_slots, slot).value()};
  }

  /// The slots of k that a product takes from its outer table: those that are the same
  /// throughout a wave. All waves then share an inner table that fits the first cache.
  std::vector<WeightedSlot> outer_bits(const StageSpan& span, const Placement& placement) const {
    std::vector<WeightedSlot> bits = theta_bits(span);
    std::erase_if(bits, [&](const auto& bit) {
      const auto [kind, place] = nearness(bit.slot, placement);
      return kind == 1 || (kind == 0 && place < tile_.lane_bits);
    });
    sort_by(bits, [&](const auto& bit) { return nearness(bit.slot, placement); });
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
    sort_by(table.bits, [&](const auto& bit) { return nearness(bit.slot, placement); });
    unsigned packed = 1;
    auto front = table.bits.begin();
    for (auto bit = front; bit != table.bits.end() && packed < twists_.pack; ++bit) {
      if (!contains(placement.registers, bit->slot)) continue;
      std::rotate(front++, bit, bit + 1);
      packed *= 2;
    }

    const u64 room = std::min(max_multiples_bytes, table_budget(shape_) / 16);
    while (pow2(table.piece_bits) < pieces_ && 2 * table.entries() * shape_.words.bytes <= room)
      ++table.piece_bits;

    table.offset = twists_.end;
    twists_.end += std::max(table.entries(), table_alignment);
    step.tables.push_back(twists_.tables.size());
    twists_.tables.push_back(std::move(table));
  }

  Step make_step(const Phase& phase, const StageSpan& span,
                 const std::vector<WeightedSlot>& outer) {
    const auto scaling = scaling_position(span.sweep);
    Table table{.sweep = span.sweep, .bits = {}};
    table.scaled =
        scaling && *scaling >= span.position && *scaling < span.position + std::max(span.bits, 1U);
    if (span.sweep.shifted && span.bits > 0) table.log_shift = log_m(span);

    std::vector<WeightedSlot> theta =
        span.bits > 0 ? theta_bits(span) : std::vector<WeightedSlot>{};
    std::erase_if(theta, [&](const WeightedSlot& bit) {
      return std::ranges::find(outer, bit.slot, &WeightedSlot::slot) != outer.end();
    });
    Step step{.powers = power_bits(span),
              .tables = {},
              .recurrence = phase.twiddles == Twiddles::recurrence && !table.scaled,
              .butterflies = span.slots()};
    if (step.recurrence && theta.size() > max_theta_bits) {
      sort_by(theta, [&](const auto& bit) { return nearness(bit.slot, phase.placement); });
      const auto middle = theta.begin() + std::ptrdiff_t(theta.size() / 2);
      add_table(step, {.sweep = span.sweep, .bits = {}}, {middle, theta.end()}, phase.placement);
      theta.erase(middle, theta.end());
    }
    add_table(step, table, theta, phase.placement);
    return step;
  }

  std::vector<Step> stage_steps(std::size_t index) {
    const Phase& phase = tile_.phases[index];
    const StageSpan& stage = *phase.stage;
    const auto outer = phase.twiddles == Twiddles::product && stage.bits > 0
                           ? outer_bits(stage, phase.placement)
                           : std::vector<WeightedSlot>{};
    std::vector<Step> steps;
    unsigned done = 0;
    do {
      const unsigned bits = std::min(stage.bits - done, max_step_bits(shape_.words));
      steps.push_back(make_step(phase, {stage.sweep, stage.position + done, bits}, outer));
      done += bits;
    } while (done < stage.bits);

    if (!outer.empty()) {
      Step twist{.powers = power_bits(stage), .tables = {}, .butterflies = {}};
      add_table(twist, {.sweep = stage.sweep, .bits = {}}, outer, phase.placement);
      steps.insert(stage.sweep.twists_last() ? steps.end() : steps.begin(), twist);
    }
    return steps;
  }

  const Shape& shape_;
  const Tile& tile_;
  unsigned pieces_;
  Twists twists_;
};

}  // namespace

Twists Twists::of(const Shape& shape, const Tile& tile, unsigned pieces, u64 offset) {
  return TwistBuilder(shape, tile, pieces, offset).build();
}

u64 table_budget(const Shape& shape) {
  constexpr unsigned large = 24;
  return shape.log_out() < large ? std::numeric_limits<u64>::max()
                                 : pow2(shape.log_out()) * shape.words.bytes / 4;
}

}  // namespace nttforge
