#include "generator/search/space.hpp"

#include <limits>
#include <map>
#include <utility>

namespace nttforge {
namespace {

constexpr std::array register_caps{0U, 32U, 40U, 48U, 64U, 80U, 96U, 128U, 168U};

/// Tables above these sizes give way to computed twiddles: past the first cache, the last, or
/// never.
constexpr std::array<u64, 3> table_limits{256 << 10, 16 << 20, std::numeric_limits<u64>::max()};

std::vector<unsigned> element_counts(const WordClass& words) {
  if (words.bytes == 4) return {4, 8, 16, 32, 64};
  return words.bytes == 8 ? std::vector{4U, 8U, 16U, 32U} : std::vector{2U, 4U, 8U};
}

/// One kernel needs no workspace and one launch. It is always taken for a transform that fits a
/// block with ease, unless a few large blocks would leave most of the device idle.
double one_kernel_preference(const Transform& transform, const Target& target) {
  const u64 bytes = pow2(transform.shape.log_n) * transform.shape.words.bytes;
  const bool fills_device = transform.count() >= target.units;
  return bytes <= (fills_device ? 64 << 10 : 8 << 10) ? 0 : 0.8;
}

Twiddles computed_twiddles(const WordClass& words) {
  return words.family == WordClass::Family::goldilocks ? Twiddles::recurrence : Twiddles::product;
}

/// All lists of `parts` numbers from `least` to `most` that add up to `total`.
std::vector<std::vector<unsigned>> compositions(unsigned total, unsigned parts, unsigned least,
                                                unsigned most) {
  if (parts == 0) return std::vector<std::vector<unsigned>>(total == 0 ? 1 : 0);
  std::vector<std::vector<unsigned>> all;
  for (unsigned last = least; last <= std::min(most, total); ++last) {
    for (auto& list : compositions(total - last, parts - 1, least, most)) {
      list.push_back(last);
      all.push_back(std::move(list));
    }
  }
  return all;
}

Split split_from(const std::vector<unsigned>& sizes) {
  Split split;
  for (unsigned start = 0; const unsigned bits : sizes) {
    split.push_back({start, bits});
    start += bits;
  }
  return split;
}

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

/// Calls `change` on a copy of `pass` for each value, and keeps the copies.
template <class Values, class Change>
void vary(std::vector<PassSchedule>& passes, const PassSchedule& pass, const Values& values,
          Change change) {
  for (const auto value : values) change(passes.emplace_back(pass), value);
}

void vary_stages(std::vector<PassSchedule>& passes, const PassSchedule& pass) {
  for (std::size_t i = 0; i < pass.stages.size(); ++i) {
    vary(passes, pass, values_of<Twiddles>(),
         [&](PassSchedule& p, Twiddles source) { p.stages[i].twiddles = source; });
    for (std::size_t from = 0; from < pass.stages.size(); ++from) {
      if (pass.stages[from].bits < 2) continue;
      PassSchedule& moved = passes.emplace_back(pass);
      --moved.stages[from].bits;
      ++moved.stages[i].bits;
    }
  }
}

}  // namespace

Split split_of(const Schedule& schedule) {
  std::vector<unsigned> sizes;
  for (const PassSchedule& pass : schedule.passes) sizes.push_back(pass.bits());
  return split_from(sizes);
}

std::vector<Split> Space::splits() const {
  const Shape& shape = transform_.shape;
  const unsigned n = shape.log_n;
  const unsigned largest_tile = floor_log2(target_.lds_per_block / shape.words.bytes);
  std::vector<std::vector<unsigned>> cuts;
  if (n <= largest_tile) cuts.push_back({n});
  // All passes but one are strided, and need some of their tile for columns.
  const auto fewest = std::max(2U, unsigned(ceil_div(n, largest_tile)));
  const unsigned most =
      std::max(fewest, unsigned(ceil_div(n, largest_tile - (shape.words.bytes > 8 ? 5 : 6))));
  for (unsigned parts = fewest; parts <= most && n >= 8; ++parts) {
    const unsigned mean = n / parts;
    const unsigned spread = parts > 3 ? 1 : 2;
    append(cuts, compositions(n, parts, std::max(mean, 3 + spread) - spread,
                              std::min(mean + 2 * spread, largest_tile)));
  }

  std::vector<Split> splits;
  for (const std::vector<unsigned>& cut : cuts) {
    if (total_bits(shape) == n) {
      splits.push_back(split_from(cut));
      continue;
    }
    // A second sweep retraces the first, so the two passes in the middle have one tile and can
    // fuse.
    std::vector<unsigned> both = cut;
    both.insert(both.end(), cut.rbegin(), cut.rend());
    if (shape.op == Op::lde && cut.size() > 1) splits.push_back(split_from(both));
    both.erase(both.begin() + std::ptrdiff_t(cut.size()));
    both[cut.size() - 1] *= 2;
    splits.push_back(split_from(both));
  }
  std::erase_if(splits,
                [&](const Split& split) { return !restriction_.allows_passes(split.size()); });
  return splits;
}

PassSchedule Space::usual_pass(Span span, unsigned threads, unsigned elements, Slack slack,
                               u64 largest_table) const {
  const Shape& shape = transform_.shape;
  const std::vector<Sweep> sweeps = sweeps_of(shape);
  const unsigned n = shape.log_n;
  PassSchedule pass{.stages = {}, .threads = threads, .elements = elements};
  // Blocks that are placed early land unevenly, which matters if each unit gets only a few.
  const double blocks_per_unit =
      double(transform_.count() << shape.log_out()) / threads / elements / target_.units;
  pass.early = target_.dependent_launch && (blocks_per_unit <= 1 || blocks_per_unit >= 12);
  if (n == 0) {
    pass.stages.resize(sweeps.size());
    return pass;
  }
  const unsigned end = span.start + span.bits;
  const unsigned turn = std::clamp(n, span.start, end);
  const unsigned widest = restriction_.stage_bits(floor_log2(elements));
  pass.stages = stages_for(turn - span.start, widest, slack);
  const std::vector<Stage> second = stages_for(end - turn, widest, slack);
  pass.stages.insert(pass.stages.end(), second.rbegin(), second.rend());

  for (unsigned start = span.start; Stage & stage : pass.stages) {
    const Sweep& sweep = sweeps[start / n];
    const unsigned table_bits =
        sweep.twists_last() ? n - start % n : sweep.log_cosets + start % n + stage.bits;
    if (pow2(table_bits) * shape.words.twiddle_bytes() > largest_table)
      stage.twiddles = computed_twiddles(shape.words);
    start += stage.bits;
  }

  // NVIDIA's compiler spends registers freely unless it is capped; AMD's spills if it is.
  const bool joins = shape.op == Op::multiply && span.start < n && end >= n;
  const unsigned needed = registers_needed(shape.words, elements, joins);
  const auto* const cap = std::ranges::lower_bound(register_caps, needed);
  if (target_.backend == Backend::cuda && cap != register_caps.end() &&
      *cap * threads < target_.registers_per_unit) {
    pass.registers = *cap;
  }
  return pass;
}

std::vector<PassSchedule> Space::usual_passes(Span span, unsigned threads, unsigned elements,
                                              u64 columns) const {
  const Shape& shape = transform_.shape;
  // A tile that fills LDS has no room for padding.
  const bool fills_lds = u64{threads} * elements * shape.words.bytes == target_.lds_per_block;
  const u64 share =
      std::min({columns, std::bit_floor(transform_.extent.batch), u64{threads}, u64{8}});
  std::vector<PassSchedule> passes;
  for (const Slack slack : {Slack::spread, Slack::first, Slack::last}) {
    // Other fields work a bit at a time, so the size of a stage changes little for them.
    if (slack != Slack::spread && shape.words.family != WordClass::Family::goldilocks) break;
    for (const u64 limit : table_limits) {
      PassSchedule pass =
          usual_pass(span, threads, elements, slack, std::min(limit, table_budget(shape) / 3));
      // Goldilocks twiddles fit in the registers that an exchange has just emptied.
      pass.preload =
          shape.words.family == WordClass::Family::goldilocks && target_.backend == Backend::cuda;
      if (fills_lds) pass.lds = LdsStyle::swizzled;
      passes.push_back(pass);
      if (shape.layout == Layout::contiguous) passes.emplace_back(pass).share = unsigned(share);
    }
  }
  return passes;
}

std::vector<Variant> Space::rank(Span span, std::vector<PassSchedule> passes) const {
  std::ranges::sort(passes);
  passes.erase(std::unique(passes.begin(), passes.end()), passes.end());
  std::vector<Variant> variants;
  for (const PassSchedule& schedule : passes) {
    if (!restriction_.allows(schedule)) continue;
    try {
      const Pass pass = Pass::of(transform_.shape, target_, schedule, span.start);
      // An operation has at most two passes with large tables.
      if (pass.table_bytes > table_budget(transform_.shape) / 5 * 2) continue;
      variants.push_back({schedule, estimate(transform_, target_, pass).milliseconds});
    } catch (const InvalidInput&) {
      continue;  // lowering alone knows what is legal
    }
  }
  sort_by(variants, [](const Variant& variant) { return variant.milliseconds; });
  return variants;
}

std::vector<Variant> Space::variants(Span span) const {
  const Shape& shape = transform_.shape;
  const unsigned n = shape.log_n;
  const unsigned end = span.start + span.bits;
  const unsigned turn = std::clamp(n, span.start, end);
  const unsigned slots = std::max(turn - span.start, end - turn);

  std::vector<PassSchedule> passes;
  for (const unsigned count : element_counts(shape.words)) {
    const auto elements =
        unsigned(std::min<u64>(count, pow2(shape.layout == Layout::interleaved ? slots : n)));
    for (unsigned threads = 1U << floor_log2(target_.wave_sizes.front()); threads <= max_threads;
         threads *= 2) {
      const u64 tile = u64{threads} * elements;
      if (tile < pow2(slots) || tile * shape.words.bytes > target_.lds_per_block) continue;
      append(passes, usual_passes(span, threads, elements, tile >> slots));
    }
  }
  for (const PassSchedule& pass : std::exchange(passes, {}))
    append(passes, restriction_.applied_to(pass));
  return rank(span, std::move(passes));
}

std::vector<Variant> Space::neighbours(Span span, const PassSchedule& pass) const {
  std::vector<PassSchedule> passes;
  vary_stages(passes, pass);
  vary(passes, pass, std::array{pass.threads / 2, pass.threads * 2},
       [](auto& p, unsigned count) { p.threads = count; });
  vary(passes, pass, values_of<LdsStyle>(), [](auto& p, LdsStyle style) { p.lds = style; });
  for (const auto flag : {&PassSchedule::direct, &PassSchedule::preload, &PassSchedule::early,
                          &PassSchedule::cu_mode}) {
    passes.emplace_back(pass).*flag = !(pass.*flag);
  }
  if (transform_.shape.layout == Layout::contiguous && transform_.extent.batch > 1) {
    vary(passes, pass, std::array{pass.share / 2, pass.share * 2},
         [](auto& p, unsigned count) { p.share = count; });
  }
  vary(passes, pass, target_.wave_sizes,
       [&](auto& p, unsigned wave) { p.wave = wave == target_.wave_sizes.front() ? 0 : wave; });
  if (target_.backend != Backend::host) {
    vary(passes, pass, values_of<ArithmeticForm>(),
         [](auto& p, ArithmeticForm form) { p.form = form; });
    // Of the caps that let the same number of blocks fit, only the highest is tried.
    std::map<unsigned, unsigned> caps;
    for (const unsigned cap : register_caps)
      caps[cap == 0 ? 0 : target_.registers_per_unit / (cap * pass.threads)] = cap;
    caps[0] = 0;
    for (const auto& [blocks, cap] : caps) passes.emplace_back(pass).registers = cap;
  }
  std::erase(passes, pass);
  return rank(span, std::move(passes));
}

double Space::predict(Span span, const PassSchedule& pass) const {
  return estimate(transform_, target_, Pass::of(transform_.shape, target_, pass, span.start))
      .milliseconds;
}

bool Space::contains(const Schedule& schedule) const {
  const auto allowed = [&](const PassSchedule& pass) { return restriction_.allows(pass); };
  if (!restriction_.allows_passes(schedule.passes.size()) ||
      !std::ranges::all_of(schedule.passes, allowed))
    return false;
  try {
    lower(transform_.shape, target_, schedule);
    return true;
  } catch (const InvalidInput&) {
    return false;
  }
}

Schedule Space::heuristic() const {
  std::map<Span, std::vector<Variant>> known;
  std::optional<Schedule> best;
  double best_time = std::numeric_limits<double>::infinity();
  for (const Split& split : splits()) {
    Schedule schedule;
    double time = 0;
    for (const Span span : split) {
      if (!known.contains(span)) known[span] = variants(span);
      if (known[span].empty() || time >= best_time) break;
      schedule.passes.push_back(known[span].front().schedule);
      time += known[span].front().milliseconds;
    }
    if (split.size() == 1) time *= one_kernel_preference(transform_, target_);
    if (schedule.passes.size() == split.size() && time < best_time && contains(schedule)) {
      best = schedule;
      best_time = time;
    }
  }
  if (!best)
    fail("no schedule of {} fits {}{}", transform_.shape.key(), target_.arch,
         restriction_.empty() ? "" : " within the restrictions");
  return *best;
}

}  // namespace nttforge
