#include "generator/lowering/pass.hpp"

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
    const std::vector<Slot> slots = leg.tile.transformed_slots();
    if (alone.share != part.share && contains(slots, index_of(leg.tile.out, 0U).value_or(0))) {
      leg.tile = Tile::of(shape, target, part, start);
      shared = true;
    }
    leg.lds = LdsLayout::of(leg.tile, schedule.lds, shape.words, target);
    start += part.bits();
    leg.joins =
        shape.op == Op::multiply && !leg.tile.first_stage().sweep.second && start >= shape.log_n;
    leg.is_last = start == total_bits(shape);
  }
  if (parts.size() > 1 && schedule.share != 1 && !shared)
    fail("schedule: of two legs, only one that reads or writes whole runs can share");
  return legs;
}

/// Returns Pass::chunk_bits.
unsigned chain(const Shape& shape, std::vector<Leg>& legs) {
  if (shape.words.bytes > 8) fail("schedule: a pass over a 256-bit field has one leg");
  if (legs.size() > 2) fail("schedule: a pass has at most two legs");
  if (shape.log_n == 0) fail("schedule: n = 1 takes one leg");
  if (legs[1].joins || legs[1].tile.extends())
    fail("schedule: only a pass's first leg may start on the cosets, or multiply the operands");
  std::vector<Slot> chunk = legs[0].tile.slots();
  const std::size_t tile_bits = chunk.size();
  for (const Slot slot : legs[1].tile.slots()) {
    if (!contains(chunk, slot)) chunk.push_back(slot);
  }
  if (shape.layout == Layout::interleaved) {
    std::erase_if(chunk, [](Slot slot) { return slot >= first_line_slot; });
    if (chunk.size() < tile_bits) fail("schedule: two legs must cover more rows than a tile holds");
  }
  for (Leg& leg : legs) leg.tile.group_blocks(chunk);
  return unsigned(chunk.size() - tile_bits);
}

void check_prefetch(const Shape& shape, const Target& target, const Pass& pass) {
  if (!target.prefetches) fail("schedule: {} cannot fetch ahead", target.arch);
  if (pass.is_chained() || pass.schedule.loop)
    fail("schedule: two legs, or a loop, cannot fetch ahead");
  const Tile& tile = pass.first().tile;
  const unsigned run_bits = tile.log_tile_run(tile.in);
  if (tile.adjacent_lines || run_bits + tile.line_bits < tile.slots().size() ||
      pow2(run_bits) * shape.words.bytes < cache_line_bytes || tile.last_exchanged_stage() == 0)
    fail(
        "schedule: fetching ahead needs an exchange, and one long run of input for each transform");
}

}  // namespace

Pass Pass::of(const Shape& shape, const Target& target, const PassSchedule& schedule,
              unsigned start) {
  Pass pass{schedule, lay_out_legs(shape, target, schedule, start)};
  if (pass.is_chained()) pass.chunk_bits = chain(shape, pass.legs);
  if (pass.waits() && !target.chains) fail("schedule: on {} two legs need a slab", target.arch);
  if (!pass.waits() && schedule.lag != 0) fail("schedule: only a second leg that waits can lag");
  if (!pass.is_chained() && schedule.slab != 0) fail("schedule: a slab needs two legs");
  if (pass.is_chained() && schedule.loop) fail("schedule: two legs cannot loop");
  if (pass.waits() && schedule.evict) fail("schedule: legs that wait always evict");
  if (schedule.ahead != 0) check_prefetch(shape, target, pass);
  u64 entries = 0;
  for (Leg& leg : pass.legs) {
    pass.lds_bytes = std::max(pass.lds_bytes, leg.lds.elements * shape.words.bytes);
    leg.twists = Twists::of(shape, leg.tile, schedule.pieces, entries);
    entries = leg.twists.end;
  }
  if (pass.lds_bytes > target.lds_per_block) {
    fail("schedule: a tile needs {} bytes of LDS, and {} has {}", pass.lds_bytes, target.arch,
         target.lds_per_block);
  }
  pass.table_bytes = entries * shape.words.twiddle_bytes();
  return pass;
}

std::vector<Table> Pass::tables() const {
  std::vector<Table> all;
  for (const Leg& leg : legs) append(all, leg.twists.tables);
  return all;
}

u64 Pass::tiles(u64 batch) const {
  const Tile& tile = first().tile;
  const u64 lines = batch << tile.folded_slots.size();
  return ceil_div(lines, pow2(tile.all_line_bits())) << tile.block_slots.size();
}

void check_whole(const Shape& shape, const Schedule& schedule,
                 const std::function<u64(const PassSchedule&, unsigned)>& table_bytes_of) {
  unsigned bits = 0;
  for (const PassSchedule& pass : schedule.passes) bits += pass.bits();
  if (bits != total_bits(shape)) {
    fail("schedule: its stages add up to {} bits, and this problem has {}", bits,
         total_bits(shape));
  }
  if (bits == 0 && schedule.passes.size() != 1) fail("schedule: n = 1 takes one pass");

  unsigned start = 0;
  u64 table_bytes = 0;
  for (const PassSchedule& pass : schedule.passes) {
    table_bytes += table_bytes_of(pass, start);
    start += pass.bits();
  }
  if (table_bytes >= table_budget(shape)) {
    fail("schedule: its tables take {}, and must stay under a quarter of the data, {}",
         size_text(table_bytes), size_text(table_budget(shape)));
  }
}

std::vector<Pass> lower(const Shape& shape, const Target& target, const Schedule& schedule) {
  std::vector<Pass> passes;
  check_whole(shape, schedule, [&](const PassSchedule& pass, unsigned start) {
    return passes.emplace_back(Pass::of(shape, target, pass, start)).table_bytes;
  });
  return passes;
}

bool is_legal(const Shape& shape, const Target& target, const Schedule& schedule) {
  try {
    lower(shape, target, schedule);
    return true;
  } catch (const InvalidInput&) {
    return false;
  }
}

}  // namespace nttforge
