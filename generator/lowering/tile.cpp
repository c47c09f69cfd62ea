#include "generator/lowering/tile.hpp"

#include <span>
#include <utility>

namespace nttforge {
namespace {

constexpr unsigned max_register_words = 128;
constexpr unsigned vector_bytes = 16;

void check_power_of_two(std::string_view name, unsigned value, unsigned most) {
  if (!std::has_single_bit(value) || value > most) {
    fail("schedule: {}={} must be a power of two up to {}", name, value, most);
  }
}

void check_settings(const Shape& shape, const Target& target, const PassSchedule& pass) {
  check_power_of_two("threads", pass.threads, max_threads);
  check_power_of_two("elements", pass.elements,
                     std::min(64U, max_register_words * 4 / shape.words.bytes));
  check_power_of_two("share", pass.share, pass.threads);
  check_power_of_two("pieces", pass.pieces, shape.words.bytes > 8 ? 4 : 1);
  if (pass.evict && shape.words.bytes > 8) fail("schedule: 256-bit fields cannot evict");
  if (pass.vector && (shape.words.bytes > 8 || shape.layout == Layout::interleaved))
    fail("schedule: vectors need contiguous transforms of words up to 64 bits");
  if (pass.wave != 0 && !contains(target.wave_sizes, pass.wave)) {
    fail("schedule: {} has no waves of {}", target.arch, pass.wave);
  }
  if (pass.cu_mode && !target.has_cu_mode) fail("schedule: {} has no cu-mode", target.arch);
  if (pass.early && !target.dependent_launch) {
    fail("schedule: {} cannot start a kernel early", target.arch);
  }
  const unsigned most =
      std::min(target.registers_per_thread, target.registers_per_unit / pass.threads);
  if (pass.registers != 0 && (pass.registers < 24 || pass.registers > most)) {
    fail("schedule: registers={} must be from 24 to {} for {} threads", pass.registers, most,
         pass.threads);
  }
}

std::vector<StageSpan> stage_spans(const Shape& shape, const PassSchedule& pass, unsigned start) {
  const std::vector<Sweep> sweeps = sweeps_of(shape);
  if (shape.log_n == 0 && pass.stages.size() != sweeps.size()) {
    fail("schedule: n = 1 takes one pass of {} empty stages", sweeps.size());
  }
  std::vector<StageSpan> spans;
  for (const auto& [bits, twiddles, starts_leg] : pass.stages) {
    if (bits > floor_log2(pass.elements) || (bits == 0 && shape.log_n > 0)) {
      fail("schedule: a stage of {} bits does not suit elements={}", bits, pass.elements);
    }
    if (twiddles == Twiddles::recurrence && shape.words.family != WordClass::Family::goldilocks) {
      fail("schedule: only Goldilocks has stages wide enough for a recurrence");
    }
    const std::size_t sweep = shape.log_n == 0 ? spans.size() : start / shape.log_n;
    const auto position = unsigned(start - sweep * shape.log_n);
    if (sweep >= sweeps.size() || position + bits > shape.log_n) {
      fail("schedule: a stage runs past the end of a transform of {} bits", shape.log_n);
    }
    spans.push_back({sweeps[sweep], position, bits});
    start += bits;
  }
  return spans;
}

template <class Keep>
std::vector<Slot> filter(std::vector<Slot> slots, Keep keep) {
  std::erase_if(slots, [&](Slot slot) { return !keep(slot); });
  return slots;
}

std::vector<Slot> without(const std::vector<Slot>& slots, const std::vector<Slot>& others) {
  return filter(slots, [&](Slot slot) { return !contains(others, slot); });
}

/// Removes and returns up to `count` slots from the front.
std::vector<Slot> take(std::vector<Slot>& slots, std::size_t count) {
  const auto end = slots.begin() + std::ptrdiff_t(std::min(count, slots.size()));
  std::vector<Slot> taken(slots.begin(), end);
  slots.erase(slots.begin(), end);
  return taken;
}

/// The first address bit, from `bit` on, that none of the `slots` sets.
unsigned end_of_run(const AddressMap& map, std::span<const Slot> slots, unsigned bit) {
  while (index_of(map, bit) && contains(slots, *index_of(map, bit))) ++bit;
  return bit;
}

class TileBuilder {
 public:
  TileBuilder(const Shape& shape, const Target& target, const PassSchedule& pass, unsigned start)
      : shape_(shape),
        pass_(pass),
        spans_(stage_spans(shape, pass, start)),
        register_bits_(floor_log2(pass.elements)) {
    const StageSpan& first = spans_.front();
    const bool extended_before = first.sweep.log_cosets > 0 && !first.starts_sweep();
    tile_.in = start == 0 ? input_map(shape) : output_map(shape, extended_before);
    tile_.out = output_map(shape, spans_.back().sweep.log_cosets > 0);
    tile_.adjacent_lines = interleaved();
    if (pass.vector)
      tile_.vector_bits = std::min(floor_log2(vector_bytes / shape.words.bytes), register_bits_);
    tile_.lane_bits = floor_log2(pass.wave != 0 ? pass.wave : target.wave_sizes.front());
  }

  Tile build() {
    deal_slots();
    for (std::size_t i = 0; i < spans_.size(); ++i) {
      tile_.phases.push_back({place(i), spans_[i], pass_.stages[i].twiddles});
    }
    if (const auto placement = lengthen_runs(tile_.phases.front().placement, tile_.in)) {
      tile_.phases.insert(tile_.phases.begin(), {*placement, std::nullopt});
    }
    if (const auto placement = lengthen_runs(tile_.phases.back().placement, tile_.out)) {
      tile_.phases.push_back({*placement, std::nullopt});
    }
    return std::move(tile_);
  }

 private:
  bool interleaved() const { return shape_.layout == Layout::interleaved; }

  /// The slots that this pass does not transform, those that lengthen memory runs most first.
  std::vector<Slot> spare_slots() const {
    std::vector<Slot> spare;
    for (Slot slot = 0; slot < tile_.out.size(); ++slot) {
      if (tile_.out[slot] && !contains(slots_, slot)) spare.push_back(slot);
    }
    // An extending pass reads little, and mostly from the cache, so its stores count for more.
    const unsigned handicap = tile_.extends() ? shape_.log_blowup : 0;
    sort_by(spare, [&](Slot slot) {
      const unsigned out = *tile_.out[slot];
      return std::pair{tile_.in[slot] ? std::min(out, *tile_.in[slot] + handicap) : out, out};
    });
    return spare;
  }

  void deal_slots() {
    for (const StageSpan& span : spans_) append(slots_, without(span.slots(), slots_));
    const unsigned tile_bits = floor_log2(pass_.threads) + register_bits_;
    const unsigned shared_bits = floor_log2(pass_.share);
    if (slots_.size() + shared_bits > tile_bits) {
      fail("schedule: threads={} and elements={} cannot hold {} transforms of {} bits",
           pass_.threads, pass_.elements, pass_.share, slots_.size());
    }
    std::vector<Slot> spare = spare_slots();
    if (!interleaved()) append(slots_, take(spare, tile_bits - shared_bits - slots_.size()));
    if (slots_.size() < register_bits_) {
      fail("schedule: elements={} is more than one transform gives this pass", pass_.elements);
    }
    tile_.line_bits = tile_bits - unsigned(slots_.size());

    // Blocks that read the same input for different cosets are neighbours, and share it in the
    // cache.
    const bool cosets_are_adjacent = interleaved() && !shape_.reversed_out();
    tile_.block_slots =
        filter(spare, [&](Slot slot) { return !tile_.in[slot] && !cosets_are_adjacent; });
    if (pass_.loop) {
      tile_.loop_bits = unsigned(tile_.block_slots.size());
      if (tile_.loop_bits == 0 || !shape_.from_evaluations || spans_.front().sweep.second)
        fail("schedule: a loop needs the end of an LDE's inverse, and cosets in separate tiles");
    }
    append(interleaved() ? tile_.folded_slots : tile_.block_slots,
           without(spare, tile_.block_slots));
  }

  std::vector<Slot> by_address(const AddressMap& map) const {
    std::vector<Slot> slots = slots_;
    sort_by(slots, [&](Slot slot) { return map[slot]; });
    return slots;
  }

  /// Up to `most` of the tile's slots that pick an element within a vector.
  std::vector<Slot> vector_slots(const AddressMap& map, std::size_t most) const {
    const std::size_t bits = std::min<std::size_t>(tile_.vector_bits, most);
    return filter(slots_, [&](Slot slot) { return map[slot] && *map[slot] < bits; });
  }

  /// Lines keep the same thread bits throughout: the lowest if they are adjacent in memory.
  Placement with_lines(std::vector<Slot> registers, std::vector<Slot> threads) const {
    std::ranges::sort(registers);
    for (unsigned bit = 0; bit < tile_.line_bits; ++bit) {
      threads.insert(interleaved() ? threads.begin() + bit : threads.end(), first_line_slot + bit);
    }
    return {registers, threads};
  }

  Placement place(std::size_t index) const {
    std::vector<Slot> registers = spans_[index].slots();
    if (index > 0 && without(registers, tile_.phases.back().placement.registers).empty()) {
      return tile_.phases.back().placement;
    }
    std::vector<Slot> threads = without(by_address(index == 0 ? tile_.in : tile_.out), registers);

    // Spare registers go first to the next stage, which then needs no exchange, if it fits.
    const std::size_t room = register_bits_ - registers.size();
    if (index + 1 < spans_.size()) {
      const auto next = without(spans_[index + 1].slots(), registers);
      if (next.size() <= room) append(registers, next);
    }
    threads = without(threads, registers);

    // The rest stay where they were if they can, else come from the highest addresses. Next to
    // memory, those that make a vector go before them.
    std::vector<Slot> fillers(threads.rbegin(), threads.rend());
    if (index > 0) {
      const std::vector<Slot>& previous = tile_.phases.back().placement.registers;
      std::stable_partition(fillers.begin(), fillers.end(),
                            [&](Slot slot) { return contains(previous, slot); });
    }
    if (index == 0 || index + 1 == spans_.size()) {
      const auto lowest =
          vector_slots(index == 0 ? tile_.in : tile_.out, register_bits_ - registers.size());
      std::stable_partition(fillers.begin(), fillers.end(),
                            [&](Slot slot) { return contains(lowest, slot); });
    }
    append(registers, take(fillers, register_bits_ - registers.size()));
    return with_lines(registers, without(threads, registers));
  }

  /// A placement that touches `map` in longer runs than `neighbour` does, if that is worth having.
  std::optional<Placement> lengthen_runs(const Placement& neighbour, const AddressMap& map) const {
    const unsigned run = tile_.log_run(neighbour, map);
    if (pass_.direct || pow2(run) * shape_.words.bytes >= cache_line_bytes) return std::nullopt;

    const std::size_t thread_slots = slots_.size() - register_bits_;
    const unsigned line_lanes = interleaved() ? std::min(tile_.line_bits, tile_.lane_bits) : 0;
    const std::vector<Slot> in_vector = vector_slots(map, register_bits_);
    std::vector<Slot> rest = without(by_address(map), in_vector);
    std::vector<Slot> threads =
        take(rest, std::min<std::size_t>(tile_.lane_bits - line_lanes, thread_slots));
    for (std::size_t bit = tile_.lane_bits; bit < neighbour.threads.size(); ++bit) {
      if (contains(rest, neighbour.threads[bit])) threads.push_back(neighbour.threads[bit]);
    }
    rest = without(rest, threads);
    append(threads, take(rest, thread_slots - threads.size()));

    append(rest, in_vector);
    const Placement placement = with_lines(rest, threads);
    return tile_.log_run(placement, map) > run ? std::optional(placement) : std::nullopt;
  }

  const Shape& shape_;
  const PassSchedule& pass_;
  std::vector<StageSpan> spans_;
  unsigned register_bits_;
  std::vector<Slot> slots_;  ///< Those in the tile, lines aside.
  Tile tile_;
};

}  // namespace

Tile Tile::of(const Shape& shape, const Target& target, const PassSchedule& pass, unsigned start) {
  check_settings(shape, target, pass);
  return TileBuilder(shape, target, pass, start).build();
}

std::vector<Slot> Tile::slots() const {
  std::vector<Slot> all = phases.front().placement.threads;
  append(all, phases.front().placement.registers);
  return all;
}

std::vector<Slot> Tile::transformed_slots() const {
  std::vector<Slot> all;
  for (const Phase& phase : phases) {
    if (phase.stage) append(all, without(phase.stage->slots(), all));
  }
  return all;
}

void Tile::group_blocks(const std::vector<Slot>& chunk) {
  std::vector<Slot> spare = std::exchange(block_slots, {});
  append(spare, std::exchange(folded_slots, {}));
  if (!adjacent_lines) append(spare, without(without(chunk, spare), slots()));
  // Both legs must number the chunks alike.
  std::vector<Slot> outer = without(spare, chunk);
  sort_by(outer, [&](Slot slot) { return out[slot]; });
  std::vector<Slot>& numbering = adjacent_lines ? folded_slots : block_slots;
  numbering = without(spare, outer);
  append(numbering, outer);
}

unsigned Tile::all_line_bits() const {
  return line_bits +
         unsigned(std::ranges::count_if(block_slots, [](Slot s) { return s >= first_line_slot; }));
}

const StageSpan& Tile::first_stage() const { return *phases[phases.front().stage ? 0 : 1].stage; }

const StageSpan& Tile::last_stage() const {
  return *phases[phases.size() - (phases.back().stage ? 1 : 2)].stage;
}

bool Tile::exchanges() const {
  return std::ranges::any_of(
      phases, [&](const Phase& phase) { return phase.placement != phases.front().placement; });
}

std::size_t Tile::turn() const {
  const auto is_second = [](const Phase& phase) {
    return phase.stage && phase.stage->sweep.second;
  };
  return std::size_t(std::ranges::find_if(phases, is_second) - phases.begin());
}

std::size_t Tile::last_exchanged_stage() const {
  std::size_t phase = phases.size() - 1;
  while (phase > 0 &&
         (!phases[phase].stage || phases[phase].placement == phases[phase - 1].placement))
    --phase;
  return phase;
}

bool Tile::runs_in_place() const {
  // A pass over whole transforms may reorder them: each slot passes through the registers, so the
  // exchanges hold back every store until all threads that share a transform have loaded.
  const bool whole = is_first() && (last_stage().sweep.second || last_stage().ends_sweep());
  return in == out || (whole && !extends());
}

bool Tile::extends() const { return !in.empty() && !in.back() && out.back(); }

unsigned Tile::log_vector(const Placement& placement, const AddressMap& map) const {
  return std::min(vector_bits, end_of_run(map, placement.registers, 0));
}

unsigned Tile::log_tile_run(const AddressMap& map) const { return end_of_run(map, slots(), 0); }

unsigned Tile::log_run(const Placement& placement, const AddressMap& map) const {
  const auto lanes = std::span(placement.threads)
                         .first(std::min<std::size_t>(lane_bits, placement.threads.size()));
  return end_of_run(map, lanes, log_vector(placement, map)) +
         (adjacent_lines ? std::min(line_bits, lane_bits) : 0);
}

bool Tile::crosses_waves(const Placement& from, const Placement& to) const {
  for (std::size_t bit = lane_bits; bit < from.threads.size(); ++bit) {
    if (from.threads[bit] != to.threads[bit]) return true;
  }
  return false;
}

}  // namespace nttforge
