#include "generator/search/usual_passes.hpp"

#include <cmath>
#include <limits>

#include "generator/axes.hpp"
#include "generator/search/work.hpp"

namespace nttforge {
namespace {

/// Tables above these sizes give way to computed twiddles: past the first cache, the last, or
/// never.
constexpr std::array<u64, 3> table_limits{256 << 10, 16 << 20, std::numeric_limits<u64>::max()};

/// Where a pass's bits do not fill its stages, they are evened out, or one stage is left short.
enum class Slack { spread, first, last };

/// The fewest stages that cover `bits`.
std::vector<Stage> stages_for(unsigned bits, unsigned most, Slack slack) {
  std::vector<Stage> stages;
  for (auto count = unsigned(ceil_div(bits, most)); count > 0; --count) {
    stages.push_back(
        {slack == Slack::spread ? unsigned(ceil_div(bits, count)) : std::min(bits, most)});
    bits -= stages.back().bits;
  }
  if (slack == Slack::first) std::ranges::reverse(stages);
  return stages;
}

std::vector<Stage> usual_stages(const Shape& shape, unsigned widest, const Split& legs, Slack slack,
                                u64 largest_table) {
  const std::vector<Walk> walks = walks_of(shape);
  const unsigned n = shape.log_n;
  if (total_bits(shape) == 0) return std::vector<Stage>(walks.size());
  std::vector<Stage> stages;
  for (const Span leg : legs) {
    const unsigned turn = std::clamp(n, leg.start, leg.end());
    std::vector<Stage> own = stages_for(turn - leg.start, widest, slack);
    const std::vector<Stage> second = stages_for(leg.end() - turn, widest, slack);
    own.insert(own.end(), second.rbegin(), second.rend());
    own.front().starts_leg = !stages.empty();
    append(stages, own);
  }
  for (unsigned start = legs.front().start; Stage & stage : stages) {
    const Walk& walk = walks[start / n];
    const unsigned table_bits =
        walk.twists_last() ? n - start % n : walk.log_cosets + start % n + stage.bits;
    if (pow2(table_bits) * shape.words.twiddle_bytes > largest_table)
      stage.twiddles = shape.words.step_bits > 1 ? Twiddles::recurrence : Twiddles::product;
    start += stage.bits;
  }
  return stages;
}

PassSchedule usual_settings(const Transform& transform, const Target& target, const Split& legs,
                            PassSchedule pass) {
  const Shape& shape = transform.shape;
  const unsigned threads = pass.threads;
  const u64 tile = u64{threads} * pass.elements;
  const bool cuda = target.backend == Backend::cuda;
  // Blocks that are placed early land unevenly, which matters if each unit gets only a few.
  const double blocks_per_unit =
      double(transform.count() << shape.log_out()) / double(tile) / target.units;
  pass.early = target.dependent_launch && (blocks_per_unit <= 1 || blocks_per_unit >= 12);
  // The few twiddles of a wide step fit in the registers that an exchange has just emptied.
  pass.preload = shape.words.step_bits > 1 && cuda && legs.size() == 1;
  // A tile that fills LDS has no room for padding.
  if (tile * shape.words.bytes == target.lds_per_block) pass.lds = LdsStyle::swizzled;
  pass.pieces = shape.words.most_pieces;
  // Data of about the cache's size stays there between passes, if the input makes way.
  pass.evict = cuda && legs.size() == 1 && shape.words.is_machine_word() &&
               double(transform.output_bytes()) > target.cache_megabytes * 1e6 / 8 &&
               double(transform.output_bytes()) < target.cache_megabytes * 1e6;

  // NVIDIA's compiler spends registers freely unless it is capped; AMD's spills if it is.
  const bool joins =
      shape.op == Op::multiply && legs[0].start < shape.log_n && legs[0].end() >= shape.log_n;
  const unsigned needed = registers_needed(shape.words, pass, joins || pass.loop);
  // Where all blocks fit at once with registers to spare, those go to early loads of twiddles.
  const auto blocks_that_fit = [&](unsigned cap) { return target.resident_blocks(threads, cap); };
  const auto* cap = std::ranges::lower_bound(register_caps, needed);
  // A second block on the unit is worth a squeeze.
  if (cap != register_caps.end() && blocks_that_fit(*cap) == 1 && blocks_that_fit(cap[-1]) == 2 &&
      needed < cap[-1] * 9 / 8)
    --cap;
  if (cuda && cap != register_caps.end() && blocks_that_fit(*cap) > 1) {
    while (cap + 1 != register_caps.end() && blocks_that_fit(cap[1]) >= blocks_per_unit) ++cap;
    pass.registers = *cap;
    pass.preload = pass.preload || (*cap >= 2 * needed && shape.words.is_machine_word());
  }

  if (legs.size() == 1) return pass;

  const double chunk_points =
      std::exp2(slots_of(shape, {legs[0].start, legs[0].bits + legs[1].bits}));
  // First legs that are still running reach a third of the way through the resident blocks.
  const double resident = double(target.units) * target.registers_per_unit / (needed * threads);
  const u64 columns = Layouts::of(shape, legs[0].start, legs[0].bits).out == Layout::interleaved
                          ? transform.extent.batch
                          : 1;
  const double chunk = chunk_points * double(columns) / double(tile);
  pass.lag = *std::ranges::lower_bound(lags, std::min<double>(resident / 3 - chunk, lags.back()));
  return pass;
}

}  // namespace

PassSchedule in_slabs(const Shape& shape, const Target& target, PassSchedule pass) {
  const double megabytes =
      target.slab_megabytes > 0 ? target.slab_megabytes : target.cache_megabytes / 3;
  const double tile_bytes = double(pass.threads) * pass.elements * shape.words.bytes;
  pass.slab = unsigned(std::clamp<double>(megabytes * 1e6 / tile_bytes, 1, max_setting));
  pass.lag = 0;
  pass.evict = true;
  return pass;
}

namespace {

/// How many transforms a block may work on together.
std::vector<u64> usual_shares(const Transform& transform, const Split& legs,
                              const PassSchedule& pass) {
  const Shape& shape = transform.shape;
  const u64 batch = transform.extent.batch;
  const u64 columns = u64{pass.threads} * pass.elements >>
                      slots_of(shape, shape.reversed_out() ? legs.back() : legs.front());
  const Layouts layouts = Layouts::of(shape, legs[0].start, legs[0].bits);
  // Runs in the matrix are as long as the share, and those on the other side as what is left.
  const auto for_run = [&](u64 bytes) {
    return std::min({std::max<u64>(bytes / shape.words.bytes, 1), std::bit_ceil(batch), columns});
  };
  if (layouts.in != layouts.out) return {for_run(64), for_run(128), for_run(32)};
  // Sharing enlarges two legs' chunk, which pays only where twiddles outweigh the data.
  if (layouts.both(Layout::contiguous) && (legs.size() == 1 || shape.words.bytes == 4))
    return {pass.share, std::min({columns, std::bit_floor(batch), u64{pass.threads}, u64{8}})};
  return {pass.share};
}

}  // namespace

std::vector<PassSchedule> usual_passes(const Transform& transform, const Target& target,
                                       const Split& legs, const PassSchedule& block,
                                       const std::vector<unsigned>& radices) {
  const Shape& shape = transform.shape;
  const unsigned elements = block.elements;
  PassSchedule pass = usual_settings(transform, target, legs, block);
  const std::vector<u64> shares = usual_shares(transform, legs, pass);
  std::vector<PassSchedule> passes;
  // Radix-2 steps do not care how stages are cut, and two legs have the cut between them to choose.
  const bool sizes_matter = !radices.empty() || (shape.words.step_bits > 1 && legs.size() == 1);
  std::vector<std::pair<unsigned, Slack>> cuts;
  for (const unsigned radix : radices.empty() ? std::vector{elements} : radices) {
    for (const Slack slack : {Slack::spread, Slack::first, Slack::last}) {
      if (slack == Slack::spread || sizes_matter)
        cuts.emplace_back(std::max(1U, floor_log2(std::min(radix, elements))), slack);
    }
  }
  for (const auto& [widest_stage, slack] : cuts) {
    for (const u64 limit : table_limits) {
      pass.stages =
          usual_stages(shape, widest_stage, legs, slack, std::min(limit, table_budget(shape) / 3));
      for (const u64 share : shares) passes.emplace_back(pass).share = unsigned(share);
    }
  }
  // Elsewhere a slab is just a neighbour of the same legs with waiting.
  if (legs.size() > 1 && (target.slab_megabytes > 0 || !target.legs_may_wait)) {
    for (const PassSchedule& waiting : std::vector(passes))
      passes.push_back(in_slabs(shape, target, waiting));
  }
  return passes;
}

}  // namespace nttforge
