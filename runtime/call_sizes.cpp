#include "runtime/call_sizes.hpp"

#include <cmath>

#include "generator/code/kernel.hpp"
#include "generator/parallel.hpp"
#include "generator/search/cost_model.hpp"

namespace nttforge {
namespace {

constexpr unsigned log_largest_cell_bytes = 28;  // past this much data, more changes nothing
constexpr unsigned log_wide_matrix = 9;          // nor do more columns than this
constexpr unsigned log_largest_bytes = 36;
constexpr double tolerance = 1.03;
// Few programs list items of one modulus, and all would wait for more kernels to compile.
constexpr double column_tolerance = 1.25;

/// One size of call.
struct Cell {
  Transform transform;
  bool is_of_singles;
  Choice choice{};
  std::vector<double> times{};  ///< For each candidate.
  double good_enough = 0;
};

std::vector<Cell> cells_of(const Transform& transform, const Target& target) {
  const Shape& shape = transform.shape;
  const bool is_matrix = shape.has_layout(Layout::interleaved);
  const unsigned log_bytes = shape.log_out() + floor_log2(shape.words.bytes);
  std::vector<Cell> cells;
  for (unsigned bucket = 0;
       bucket == 0 || log_bytes + bucket <= log_largest_cell_bytes ||
       (is_matrix && bucket <= log_wide_matrix && log_bytes + bucket <= log_largest_bytes);
       ++bucket) {
    // From the middle of a large bucket. Few matrices have rows that fill whole sectors.
    const u64 count = bucket <= 3 ? pow2(bucket) : (3 * pow2(bucket - 2) | (is_matrix ? 1 : 0));
    const auto limbs = unsigned(std::clamp<u64>(count / 2, 1, transform.extent.limbs));
    cells.push_back({transform.resized(ceil_div(count, limbs), limbs), false});
    if (!is_matrix && pow2(bucket) <= std::bit_ceil(most_listed_items(shape, target)))
      cells.push_back({transform.resized(1, unsigned(count)), true});
  }
  return cells;
}

/// The plan's own schedule comes first. Only it lists no items.
std::vector<Choice> rate_candidates(std::vector<Cell>& cells, const Target& target,
                                    const Schedule& own) {
  std::vector<Choice> candidates{{own}};
  for (const Cell& cell : cells) {
    const auto others = std::span(candidates).subspan(1);
    if (std::ranges::count(others, cell.choice.schedule, &Choice::schedule) == 0)
      candidates.push_back(cell.choice);
  }
  for (const Choice& candidate : candidates) {
    const std::vector<Pass> passes = lower(cells[0].transform.shape, target, candidate.schedule);
    for (Cell& cell : cells) {
      double time = 0;
      for (const Pass& pass : passes) time += estimate(cell.transform, target, pass).milliseconds;
      const bool is_columns = cell.is_of_singles && !cell.transform.shape.rns;
      const bool is_chosen = candidate.schedule == cell.choice.schedule;
      if (is_chosen) cell.good_enough = time * (is_columns ? column_tolerance : tolerance);
      // The model cannot say that another schedule is as fast as one that was tuned.
      const bool is_rival = !is_chosen && cell.choice.record && !is_columns;
      const bool lacks_items =
          cell.is_of_singles && cell.times.empty() && cell.transform.count() > 1;
      cell.times.push_back(is_rival || lacks_items ? HUGE_VAL : time);
    }
  }
  return candidates;
}

/// Takes the candidate that suits most of the remaining cells, until none remains.
std::vector<std::size_t> cover(const std::vector<Cell>& cells) {
  std::vector<const Cell*> open(cells.size());
  std::ranges::transform(cells, open.begin(), [](const Cell& cell) { return &cell; });
  std::vector<std::size_t> taken;
  for (std::size_t next = 0; !open.empty();) {
    taken.push_back(next);
    std::erase_if(open, [&](const Cell* cell) { return cell->times[next] <= cell->good_enough; });
    std::vector<unsigned> suited(cells[0].times.size());
    for (const Cell* cell : open) {
      for (std::size_t i = 0; i < suited.size(); ++i)
        suited[i] += cell->times[i] <= cell->good_enough ? 1 : 0;
    }
    next = std::size_t(std::ranges::max_element(suited) - suited.begin());
  }
  return taken;
}

}  // namespace

CallSizes CallSizes::of(const Transform& transform, const Target& target, const Schedule& own,
                        const std::function<Choice(const Transform&)>& choose) {
  std::vector<Cell> cells = cells_of(transform, target);
  on_threads(std::min<u64>(cells.size(), usable_cores()), [&, threads = usable_cores()](u64 first) {
    for (u64 i = first; i < cells.size(); i += threads)
      cells[i].choice = choose(cells[i].transform);
  });
  const std::vector<Choice> candidates = rate_candidates(cells, target, own);
  const std::vector<std::size_t> taken = cover(cells);

  CallSizes sizes;
  for (const std::size_t index : std::span(taken).subspan(1))
    sizes.others.push_back({candidates[index]});
  for (const Cell& cell : cells) {
    const auto best = std::size_t(
        std::ranges::min_element(taken, {}, [&](std::size_t i) { return cell.times[i]; }) -
        taken.begin());
    (cell.is_of_singles ? sizes.singles : sizes.batches)
        .push_back(best == 0 ? std::nullopt : std::optional(best - 1));
    if (best == 0) continue;
    // Room that a launch does not use still takes time to pass.
    const bool is_last = &cell >= &cells.back() - 1;
    unsigned& room = sizes.others[best - 1].listed_items;
    room = std::max(room, is_last && cell.is_of_singles
                              ? ~0U
                              : unsigned(std::bit_ceil(cell.transform.extent.limbs)));
    room = std::min(room, most_listed_items(transform.shape, target));
  }
  return sizes;
}

std::optional<std::size_t> CallSizes::other_for(const Extent& own, const Call& call) const {
  if (others.empty()) return std::nullopt;
  const bool has_items = call.items.is_given();
  const u64 batch = call.batch.value_or(has_items ? 1 : own.batch);
  const u64 limbs = call.limbs.is_given() ? call.limbs.size() : own.limbs;
  const u64 places = has_items ? call.items.size() : limbs;
  if (!has_items && batch == own.batch && limbs == own.limbs) return std::nullopt;
  const auto in = [bucket = ceil_log2(std::min(batch, pow2(40)) * places)](const Table& table) {
    return table[std::min<std::size_t>(bucket, table.size() - 1)];
  };
  const bool needs_singles =
      places > 1 && !singles.empty() && (batch == 1 || (has_items && !in(batches)));
  return in(needs_singles ? singles : batches);
}

}  // namespace nttforge
