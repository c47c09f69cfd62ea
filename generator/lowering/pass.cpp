#include "generator/lowering/pass.hpp"

#include "generator/axes.hpp"

namespace nttforge {
namespace {

std::vector<Leg> lay_out_legs(const Shape& shape, const Target& target,
                              const PassSchedule& schedule, unsigned start) {
  std::vector<Leg> legs;
  const std::vector<PassSchedule> parts = schedule.legs();
  bool shared = false;
  for (const PassSchedule& part : parts) {
    Leg& leg = legs.emplace_back();
    PassSchedule alone = part;
    alone.share = parts.size() > 1 ? 1 : part.share;
    leg.tile = Tile::of(shape, target, alone, start);
    // Of two legs, only one that needs no columns gives room to other transforms.
    if (alone.share != part.share &&
        contains(leg.tile.transformed, index_of(leg.tile.out, 1U).value_or(0))) {
      leg.tile = Tile::of(shape, target, part, start);
      shared = true;
    }
    leg.lds = LdsLayout::of(leg.tile, schedule.lds, shape.words, target);
    start += part.bits();
    leg.joins =
        shape.op == Op::multiply && !leg.tile.first_stage().walk.second && start >= shape.log_n;
    leg.is_last = start == total_bits(shape);
  }
  if (parts.size() > 1 && schedule.share != 1 && !shared)
    fail("schedule: of two legs, only one that reads or writes whole runs can share");
  return legs;
}

/// Returns Pass::chunk_bits.
unsigned pair_legs(const Shape& shape, std::vector<Leg>& legs) {
  if (!shape.words.is_machine_word()) fail("schedule: a pass over a 256-bit field has one leg");
  if (legs.size() > 2) fail("schedule: a pass has at most two legs");
  if (total_bits(shape) == 0) fail("schedule: n = 1, or reorder, takes one leg");
  if (legs[0].tile.transposes() || legs[1].tile.transposes())
    fail("schedule: the pass that changes the layout has one leg");
  if (legs[1].joins || legs[1].tile.extends)
    fail("schedule: only a pass's first leg may start on the cosets, or multiply the operands");
  Slots chunk = legs[0].tile.slots();
  const std::size_t tile_bits = chunk.size();
  for (const Slot slot : legs[1].tile.slots()) {
    if (!contains(chunk, slot)) chunk.push_back(slot);
  }
  if (legs[0].tile.adjacent_strands()) {
    std::erase_if(chunk, [](Slot slot) { return slot >= first_strand_slot; });
    if (chunk.size() < tile_bits) fail("schedule: two legs must cover more rows than a tile holds");
  }
  for (Leg& leg : legs) leg.tile.group_blocks(chunk);
  return unsigned(chunk.size() - tile_bits);
}

void check_prefetch(const Shape& shape, const Tile& tile) {
  const unsigned run_bits = tile.log_tile_run(tile.in);
  if (!tile.layouts.both(Layout::contiguous) || run_bits + tile.strand_bits < tile.slots().size() ||
      pow2(run_bits) * shape.words.bytes < cache_line_bytes || tile.last_exchanged_stage() == 0)
    fail("schedule: ahead needs an exchange, and one long run of input for each transform");
}

}  // namespace

Pass Pass::of(const Shape& shape, const Target& target, const PassSchedule& schedule,
              unsigned start) {
  for (const Axis& axis : axes()) axis.check({shape, target, schedule});
  Pass pass{schedule, start, lay_out_legs(shape, target, schedule, start)};
  if (pass.has_two_legs()) pass.chunk_bits = pair_legs(shape, pass.legs);
  if (pass.waits() && !target.legs_may_wait)
    fail("schedule: on {} two legs need a slab", target.arch);
  if (schedule.ahead != 0) check_prefetch(shape, pass.first().tile);
  for (Leg& leg : pass.legs) {
    pass.lds_bytes = std::max(pass.lds_bytes, leg.lds.elements * shape.words.bytes);
    leg.list_operations(shape, target, schedule, &leg != &pass.first(), pass.tables);
  }
  if (pass.lds_bytes > target.lds_per_block)
    fail("schedule: a tile needs {} bytes of LDS, and {} has {}", pass.lds_bytes, target.arch,
         target.lds_per_block);
  if (!pass.tables.empty()) pass.table_bytes = pass.tables.back().end() * shape.words.twiddle_bytes;
  return pass;
}

const Shift* Pass::shift() const {
  for (const Leg& leg : legs) {
    for (const Operation& operation : leg.operations) {
      if (const auto* found = std::get_if<Shift>(&operation)) return found;
    }
  }
  return nullptr;
}

void check_whole(const Shape& shape, const Schedule& schedule,
                 const std::function<u64(const PassSchedule&, unsigned)>& table_bytes_of) {
  unsigned bits = 0;
  for (const PassSchedule& pass : schedule.passes) bits += pass.bits();
  if (bits != total_bits(shape))
    fail("schedule: its stages add up to {} bits, and this problem has {}", bits,
         total_bits(shape));
  if (bits == 0 && schedule.passes.size() != 1) fail("schedule: n = 1, or reorder, takes one pass");

  unsigned start = 0;
  u64 table_bytes = 0;
  for (const PassSchedule& pass : schedule.passes) {
    table_bytes += table_bytes_of(pass, start);
    start += pass.bits();
  }
  if (table_bytes >= table_budget(shape))
    fail("schedule: its tables take {}, and must stay under a quarter of the data, {}",
         size_text(table_bytes), size_text(table_budget(shape)));
}

std::vector<Pass> lower(const Shape& shape, const Target& target, const Schedule& schedule) {
  std::vector<Pass> passes;
  check_whole(shape, schedule, [&](const PassSchedule& pass, unsigned start) {
    return passes.emplace_back(Pass::of(shape, target, pass, start)).table_bytes;
  });
  return passes;
}

}  // namespace nttforge
