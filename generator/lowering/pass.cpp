#include "generator/lowering/pass.hpp"

#include <limits>

namespace nttforge {

Pass Pass::of(const Shape& shape, const Target& target, const PassSchedule& schedule,
              unsigned start) {
  Pass pass;
  pass.schedule = schedule;
  pass.tile = Tile::of(shape, target, schedule, start);
  pass.lds = LdsLayout::of(pass.tile, schedule.lds, shape.words, target);
  pass.lds_bytes = pass.lds.elements * shape.words.bytes;
  if (pass.lds_bytes > target.lds_per_block) {
    fail("schedule: a tile needs {} bytes of LDS, and {} has {}", pass.lds_bytes, target.arch,
         target.lds_per_block);
  }
  pass.twists = Twists::of(shape, pass.tile);
  pass.table_bytes = pass.twists.entries * shape.words.twiddle_bytes();
  const unsigned end = start + schedule.bits();
  pass.joins =
      shape.op == Op::multiply && !pass.tile.first_stage().sweep.second && end >= shape.log_n;
  pass.is_last = end == total_bits(shape);
  return pass;
}

u64 table_budget(const Shape& shape) {
  constexpr unsigned large = 24;
  return shape.log_out() < large ? std::numeric_limits<u64>::max()
                                 : pow2(shape.log_out()) * shape.words.bytes / 4;
}

std::vector<Pass> lower(const Shape& shape, const Target& target, const Schedule& schedule) {
  unsigned bits = 0;
  for (const PassSchedule& pass : schedule.passes) bits += pass.bits();
  if (bits != total_bits(shape)) {
    fail("schedule: its stages add up to {} bits, and this problem has {}", bits,
         total_bits(shape));
  }
  if (bits == 0 && schedule.passes.size() != 1) fail("schedule: n = 1 takes one pass");

  std::vector<Pass> passes;
  unsigned start = 0;
  u64 table_bytes = 0;
  for (const PassSchedule& pass : schedule.passes) {
    passes.push_back(Pass::of(shape, target, pass, start));
    start += pass.bits();
    table_bytes += passes.back().table_bytes;
  }
  if (table_bytes >= table_budget(shape)) {
    fail("schedule: its tables take {}, and must stay under a quarter of the data, {}",
         size_text(table_bytes), size_text(table_budget(shape)));
  }
  return passes;
}

}  // namespace nttforge
