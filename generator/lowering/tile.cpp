#include "generator/lowering/tile.hpp"

namespace nttforge {
namespace {

std::vector<StageSpan> stage_spans(const Shape& shape, const PassSchedule& pass, unsigned start) {
  const std::vector<Walk> walks = walks_of(shape);
  if (total_bits(shape) == 0 && pass.stages.size() != walks.size())
    fail("schedule: n = 1, or reorder, takes one pass of {} empty stages", walks.size());
  std::vector<StageSpan> spans;
  for (const auto& [bits, twiddles, starts_leg] : pass.stages) {
    if (bits > floor_log2(pass.elements) || (bits == 0 && total_bits(shape) > 0))
      fail("schedule: a stage of {} bits does not suit elements={}", bits, pass.elements);
    if (twiddles == Twiddles::recurrence && shape.words.step_bits == 1)
      fail("schedule: only Goldilocks has steps wide enough for a recurrence");
    const std::size_t walk = total_bits(shape) == 0 ? spans.size() : start / shape.log_n;
    const auto position = unsigned(start - walk * shape.log_n);
    if (walk >= walks.size() || position + bits > shape.log_n)
      fail("schedule: a stage runs past the end of a transform of {} bits", shape.log_n);
    spans.push_back({walks[walk], position, bits});
    start += bits;
  }
  return spans;
}

template <class Keep>
Slots filter(Slots slots, Keep keep) {
  std::erase_if(slots, [&](Slot slot) { return !keep(slot); });
  return slots;
}

Slots without(const Slots& slots, const Slots& others) {
  return filter(slots, [&](Slot slot) { return !contains(others, slot); });
}

/// Removes and returns up to `count` slots from the front.
Slots take(Slots& slots, std::size_t count) {
  const auto end = slots.begin() + std::ptrdiff_t(std::min(count, slots.size()));
  Slots taken(slots.begin(), end);
  slots.erase(slots.begin(), end);
  return taken;
}

/// The first address bit, from `bit` on, that none of the `slots` sets.
unsigned end_of_run(const Weights& addresses, std::span<const Slot> slots, unsigned bit) {
  u64 reached = 0;
  for (const Slot slot : slots) reached |= addresses.at(slot);
  return bit + std::countr_one(reached >> bit);
}

class TileBuilder {
 public:
  TileBuilder(const Shape& shape, const Target& target, const PassSchedule& pass, unsigned start)
      : shape_(shape), pass_(pass), spans_(stage_spans(shape, pass, start)) {
    const StageSpan& first = spans_.front();
    const bool extended_before = first.walk.log_cosets > 0 && !first.starts_walk();
    tile_.in = start == 0 ? input_addresses(shape) : output_addresses(shape, extended_before);
    tile_.out = output_addresses(shape, spans_.back().walk.log_cosets > 0);
    tile_.extends = width_of(tile_.in) < width_of(tile_.out);
    tile_.layouts = Layouts::of(shape, start, pass.bits());
    if (pass.vector && tile_.layouts.both(Layout::contiguous))
      tile_.vector_bits =
          std::min(floor_log2(widest_access_bytes / shape.words.bytes), register_bits_);
    frame_.lane_bits = floor_log2(target.wave_size(pass.wave));
  }

  Tile build() {
    deal_slots();
    for (std::size_t i = 0; i < spans_.size(); ++i) {
      tile_.phases.push_back({place(i), spans_[i], pass_.stages[i].twiddles});
    }
    if (const auto placement =
            lengthen_runs(tile_.phases.front().placement, tile_.in, tile_.layouts.in)) {
      tile_.phases.insert(tile_.phases.begin(), {*placement, std::nullopt});
    }
    if (const auto placement =
            lengthen_runs(tile_.phases.back().placement, tile_.out, tile_.layouts.out)) {
      tile_.phases.push_back({*placement, std::nullopt});
    }
    return std::move(tile_);
  }

 private:
  /// The slots that this pass does not transform, those that lengthen memory runs most first.
  Slots spare_slots() const {
    Slots spare;
    for (Slot slot = 0; slot < shape_.log_out(); ++slot) {
      if (tile_.out[slot] != 0 && !contains(slots_, slot)) spare.push_back(slot);
    }
    // An extending pass reads little, and mostly from the cache, so its stores count for more.
    const unsigned handicap = tile_.extends ? shape_.log_blowup : 0;
    sort_by(spare, [&](Slot slot) {
      const u64 in = tile_.in[slot];
      const u64 out = tile_.out[slot];
      if (tile_.transposes())
        return std::pair{tile_.layouts.in == Layout::interleaved ? out : in - 1, out};
      return std::pair{in != 0 ? std::min(out, in << handicap) : out, out};
    });
    return spare;
  }

  void deal_slots() {
    for (const StageSpan& span : spans_) append(slots_, without(span.slots(), slots_));
    tile_.transformed = slots_;
    const unsigned tile_bits = floor_log2(pass_.threads) + register_bits_;
    const unsigned shared_bits = floor_log2(pass_.share);
    if (slots_.size() + shared_bits > tile_bits)
      fail("schedule: threads={} and elements={} cannot hold {} transforms of {} bits",
           pass_.threads, pass_.elements, pass_.share, slots_.size());
    Slots spare = spare_slots();
    if (!tile_.adjacent_strands())
      append(slots_, take(spare, tile_bits - shared_bits - slots_.size()));
    if (slots_.size() < register_bits_)
      fail("schedule: elements={} is more than one transform gives this pass", pass_.elements);
    tile_.strand_bits = tile_bits - unsigned(slots_.size());

    // Blocks that read the same input for different cosets are neighbours, and share it in the
    // cache.
    const bool cosets_are_adjacent =
        tile_.layouts.out == Layout::interleaved && !shape_.reversed_out();
    frame_.blocks =
        filter(spare, [&](Slot slot) { return tile_.in[slot] == 0 && !cosets_are_adjacent; });
    if (pass_.loop) {
      tile_.loop_bits = unsigned(frame_.blocks.size());
      if (tile_.loop_bits == 0 || !shape_.from_evaluations || spans_.front().walk.second)
        fail("schedule: a loop needs the end of an LDE's inverse, and cosets in separate tiles");
    }
    append(!tile_.layouts.both(Layout::contiguous) ? frame_.rows : frame_.blocks,
           without(spare, frame_.blocks));
  }

  Slots by_address(const Weights& addresses) const {
    Slots slots = slots_;
    sort_by(slots, [&](Slot slot) { return addresses[slot]; });
    return slots;
  }

  /// Up to `most` of the tile's slots that pick an element within a vector.
  Slots vector_slots(const Weights& addresses, std::size_t most) const {
    const std::size_t bits = std::min<std::size_t>(tile_.vector_bits, most);
    return filter(slots_,
                  [&](Slot slot) { return addresses[slot] != 0 && addresses[slot] < pow2(bits); });
  }

  /// Strands take the lowest thread bits if they are adjacent in memory, and else the highest.
  Placement with_strands(Slots registers, Slots threads, Layout layout) const {
    std::ranges::sort(registers);
    for (unsigned bit = 0; bit < tile_.strand_bits; ++bit) {
      threads.insert(layout == Layout::interleaved ? threads.begin() + bit : threads.end(),
                     first_strand_slot + bit);
    }
    return {std::move(registers), std::move(threads), frame_.rows, frame_.blocks, frame_.lane_bits};
  }

  Placement place(std::size_t index) const {
    Slots registers = spans_[index].slots();
    if (index > 0 && without(registers, tile_.phases.back().placement.registers).empty()) {
      return tile_.phases.back().placement;
    }
    Slots threads = without(by_address(index == 0 ? tile_.in : tile_.out), registers);

    // Spare registers go first to the next stage, which then needs no exchange, if it fits.
    const std::size_t room = register_bits_ - registers.size();
    if (index + 1 < spans_.size()) {
      const auto next = without(spans_[index + 1].slots(), registers);
      if (next.size() <= room) append(registers, next);
    }
    threads = without(threads, registers);

    // The rest stay where they were if they can, else come from the highest addresses. Next to
    // memory, those that make a vector go before them.
    Slots fillers(threads.rbegin(), threads.rend());
    if (index > 0) {
      const Slots& previous = tile_.phases.back().placement.registers;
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
    return with_strands(registers, without(threads, registers),
                        index == 0 ? tile_.layouts.in : tile_.layouts.out);
  }

  /// A placement that touches `addresses` in longer runs than `neighbour` does, if that is worth
  /// having.
  std::optional<Placement> lengthen_runs(const Placement& neighbour, const Weights& addresses,
                                         Layout layout) const {
    const unsigned run = tile_.log_run(neighbour, addresses, layout);
    if (pass_.direct || pow2(run) * shape_.words.bytes >= cache_line_bytes) return std::nullopt;

    const std::size_t thread_slots = slots_.size() - register_bits_;
    const unsigned strand_lanes =
        layout == Layout::interleaved ? std::min(tile_.strand_bits, frame_.lane_bits) : 0;
    const Slots in_vector = vector_slots(addresses, register_bits_);
    Slots rest = without(by_address(addresses), in_vector);
    Slots threads =
        take(rest, std::min<std::size_t>(frame_.lane_bits - strand_lanes, thread_slots));
    for (std::size_t bit = frame_.lane_bits; bit < neighbour.threads.size(); ++bit) {
      if (threads.size() < thread_slots && contains(rest, neighbour.threads[bit]))
        threads.push_back(neighbour.threads[bit]);
    }
    rest = without(rest, threads);
    append(threads, take(rest, thread_slots - threads.size()));

    append(rest, in_vector);
    const Placement placement = with_strands(rest, threads, layout);
    return tile_.log_run(placement, addresses, layout) > run ? std::optional(placement)
                                                             : std::nullopt;
  }

  const Shape& shape_;
  const PassSchedule& pass_;
  std::vector<StageSpan> spans_;
  unsigned register_bits_ = floor_log2(pass_.elements);
  Slots slots_;      ///< Those in the tile, strands aside.
  Placement frame_;  ///< What all phases have in common.
  Tile tile_;
};

}  // namespace

Tile Tile::of(const Shape& shape, const Target& target, const PassSchedule& leg, unsigned start) {
  return TileBuilder(shape, target, leg, start).build();
}

Slots Tile::slots() const {
  Slots all = first().threads;
  append(all, first().registers);
  return all;
}

void Tile::group_blocks(const Slots& chunk) {
  Slots spare = first().blocks;
  append(spare, first().rows);
  if (!adjacent_strands()) append(spare, without(without(chunk, spare), slots()));
  // Both legs must number the chunks alike.
  Slots outer = without(spare, chunk);
  sort_by(outer, [&](Slot slot) { return out[slot]; });
  Slots numbering = without(spare, outer);
  append(numbering, outer);
  for (Phase& phase : phases) {
    phase.placement.blocks.clear();
    (adjacent_strands() ? phase.placement.rows : phase.placement.blocks) = numbering;
  }
}

bool Tile::exchanges() const {
  return std::ranges::any_of(phases,
                             [&](const Phase& phase) { return phase.placement != first(); });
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
  const bool whole = is_first() && (last_stage().walk.second || last_stage().ends_walk());
  return !transposes() && (in == out || (whole && !extends));
}

unsigned Tile::log_vector(const Placement& placement, const Weights& addresses) const {
  return std::min(vector_bits, end_of_run(addresses, placement.registers, 0));
}

unsigned Tile::log_run(const Placement& placement, const Weights& addresses, Layout layout) const {
  const unsigned along = end_of_run(addresses, placement.lanes(), log_vector(placement, addresses));
  if (layout == Layout::contiguous) return along;
  const auto across = unsigned(std::ranges::count_if(
      placement.lanes(), [](Slot slot) { return slot >= first_strand_slot; }));
  return across + (across == strand_bits ? along : 0);
}

unsigned Tile::log_tile_run(const Weights& addresses) const {
  return end_of_run(addresses, slots(), 0);
}

}  // namespace nttforge
