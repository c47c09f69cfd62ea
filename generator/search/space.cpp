#include "generator/search/space.hpp"

#include <limits>
#include <map>
#include <span>
#include <utility>

#include "generator/parallel.hpp"
#include "generator/search/usual_passes.hpp"

namespace nttforge {
namespace {

std::vector<unsigned> element_counts(const WordClass& words) {
  if (words.bytes == 4) return {4, 8, 16, 32, 64};
  return words.bytes == 8 ? std::vector{4U, 8U, 16U, 32U} : std::vector{2U, 4U, 8U};
}

/// The threads and elements whose tiles hold `legs`, with a loop too where there may be one.
std::vector<PassSchedule> blocks_for(const Shape& shape, const Target& target, const Split& legs) {
  const unsigned slots = std::max(slots_of(shape, legs.front()), slots_of(shape, legs.back()));
  // Two legs need several blocks on a unit, to work while one waits, and small tiles would spend
  // their time at the counters.
  const bool one_leg = legs.size() == 1;
  const u64 largest =
      one_leg ? target.lds_per_block : target.lds_per_unit / (target.chains ? 3 : 2);
  const u64 smallest = std::max<u64>(pow2(slots) * shape.words.bytes, one_leg ? 0 : 16 << 10);
  const unsigned fewest_threads = one_leg ? target.wave_sizes.front() : 128;
  const bool may_loop = one_leg && shape.from_evaluations && legs[0].start < shape.log_n &&
                        legs[0].end() > shape.log_n;
  std::vector<PassSchedule> blocks;
  for (const unsigned count : element_counts(shape.words)) {
    const auto elements = unsigned(
        std::min<u64>(count, pow2(shape.layout == Layout::interleaved ? slots : shape.log_n)));
    for (unsigned threads = fewest_threads; threads <= max_threads; threads *= 2) {
      const u64 bytes = u64{threads} * elements * shape.words.bytes;
      if (bytes < smallest || bytes > largest) continue;
      const PassSchedule block{.stages = {}, .threads = threads, .elements = elements};
      blocks.push_back(block);
      if (may_loop) blocks.emplace_back(block).loop = true;
    }
  }
  return blocks;
}

/// One kernel needs no workspace and one launch. It is always taken for a transform that fits a
/// block with ease, unless a few large blocks would leave most of the device idle.
double one_kernel_preference(const Transform& transform, const Target& target) {
  const u64 bytes = pow2(transform.shape.log_n) * transform.shape.words.bytes;
  // One kernel repeats the inverse for each coset.
  if (transform.shape.from_evaluations && transform.shape.log_blowup > 1) return 1;
  const bool fills_device = transform.count() >= target.units;
  return bytes <= (fills_device ? 64 << 10 : 8 << 10) ? 0 : 0.8;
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

// What has never been measured on a target, only a sweep on the card or the user may choose.
Space::Space(const Transform& transform, const Target& target, Restriction restriction,
             Evidence evidence)
    : transform_(transform),
      target_(target),
      restriction_(std::move(restriction)),
      tries_unmeasured_(evidence == Evidence::device || restriction_.names("legs") ||
                        restriction_.names("slab")) {}

bool Space::allows(const PassSchedule& pass) const {
  const double known_room = pass.slab > 0 ? target_.slab_megabytes : target_.chain_megabytes;
  return restriction_.allows(pass) &&
         (pass.legs().size() == 1 || known_room > 0 || tries_unmeasured_);
}

std::vector<Split> Space::splits() const {
  std::vector<Split> all = splits_of(transform_, target_);
  std::erase_if(all, [&](const Split& split) { return !restriction_.allows_passes(split.size()); });
  return all;
}

std::vector<Variant> Space::rank(Span span, std::vector<PassSchedule> passes) const {
  std::ranges::sort(passes);
  passes.erase(std::unique(passes.begin(), passes.end()), passes.end());
  std::vector<Variant> variants;
  for (const PassSchedule& schedule : passes) {
    if (!allows(schedule)) continue;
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
  std::vector<PassSchedule> passes;
  for (const Split& legs : legs_of(transform_, target_, span)) {
    for (const PassSchedule& block : blocks_for(shape, target_, legs)) {
      const unsigned widest = restriction_.stage_bits(floor_log2(block.elements));
      append(passes, usual_passes(transform_, target_, legs, block, widest));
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
  for (const auto flag :
       {&PassSchedule::direct, &PassSchedule::preload, &PassSchedule::early, &PassSchedule::evict,
        &PassSchedule::vector, &PassSchedule::loop, &PassSchedule::cu_mode}) {
    passes.emplace_back(pass).*flag = !(pass.*flag);
  }
  if (transform_.shape.layout == Layout::contiguous && transform_.extent.batch > 1) {
    vary(passes, pass, std::array{pass.share / 2, pass.share * 2},
         [](auto& p, unsigned count) { p.share = count; });
  }
  vary(passes, pass, std::array{pass.pieces / 2, pass.pieces * 2},
       [](auto& p, unsigned count) { p.pieces = count; });
  if (pass.slab > 0) {
    vary(passes, pass, std::array{pass.slab * 2 / 3, std::min(pass.slab * 4 / 3, max_setting)},
         [](auto& p, unsigned tiles) { p.slab = std::max(tiles, 1U); });
    PassSchedule& waiting = passes.emplace_back(pass);
    waiting.slab = 0;
    waiting.evict = false;
    waiting.lag = std::min(resident_blocks(span, pass) / 3, lags.back());
  } else if (pass.legs().size() > 1) {
    passes.push_back(in_slabs(transform_.shape, target_, pass));
    const auto* const lag = std::ranges::lower_bound(lags, std::min(pass.lag, lags.back()));
    vary(passes, pass,
         std::span(lag - std::min(2L, lag - lags.begin()), lag + std::min(3L, lags.end() - lag)),
         [](auto& p, unsigned tiles) { p.lag = tiles; });
  }
  vary(passes, pass, std::array{0U, resident_blocks(span, pass)},
       [](auto& p, unsigned blocks) { p.ahead = blocks; });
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

/// On the whole device. The block that takes another's place is this many later.
unsigned Space::resident_blocks(Span span, const PassSchedule& pass) const {
  const Pass lowered = Pass::of(transform_.shape, target_, pass, span.start);
  return estimate(transform_, target_, lowered).resident_blocks * target_.units;
}

double Space::predict(Span span, const PassSchedule& pass) const {
  return estimate(transform_, target_, Pass::of(transform_.shape, target_, pass, span.start))
      .milliseconds;
}

bool Space::contains(const Schedule& schedule) const {
  const auto allowed = [&](const PassSchedule& pass) { return allows(pass); };
  return restriction_.allows_passes(schedule.passes.size()) &&
         std::ranges::all_of(schedule.passes, allowed) &&
         is_legal(transform_.shape, target_, schedule);
}

Schedule Space::heuristic() const {
  const std::vector<Split> all = splits();
  std::map<Span, std::vector<Variant>> known;
  for (const Split& split : all) {
    for (const Span span : split) known[span];
  }
  parallel_for(known.size(), 1, [&](u64 index, u64 /*end*/) {
    auto& [span, ranked] = *std::next(known.begin(), std::ptrdiff_t(index));
    ranked = variants(span);
  });

  std::optional<Schedule> best;
  double best_time = std::numeric_limits<double>::infinity();
  for (const Split& split : all) {
    Schedule schedule;
    double time = 0;
    for (const Span span : split) {
      if (known[span].empty()) break;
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

  // The model does not see what fetching ahead gains, and it pays surely only in a lone kernel.
  Schedule fetching = *best;
  fetching.passes[0].ahead = resident_blocks(split_of(*best)[0], best->passes[0]);
  return best->passes.size() == 1 && contains(fetching) ? fetching : *best;
}

}  // namespace nttforge
