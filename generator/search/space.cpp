#include "generator/search/space.hpp"

#include <cmath>
#include <set>

#include "generator/search/usual_passes.hpp"

namespace nttforge {
namespace {

void vary_stages(std::vector<PassSchedule>& passes, const PassSchedule& pass) {
  for (std::size_t i = 0; i < pass.stages.size(); ++i) {
    for (const Twiddles source : values_of<Twiddles>())
      passes.emplace_back(pass).stages[i].twiddles = source;
    for (std::size_t from = 0; from < pass.stages.size(); ++from) {
      if (pass.stages[from].bits < 2) continue;
      PassSchedule& moved = passes.emplace_back(pass);
      --moved.stages[from].bits;
      ++moved.stages[i].bits;
    }
  }
}

}  // namespace

Space::Space(const Transform& transform, const Target& target, Restriction restriction,
             Evidence evidence)
    : transform_(transform),
      target_(target),
      restriction_(std::move(restriction)),
      evidence_(evidence) {}

// What has never been measured on a target, only a sweep on the card or the user may choose.
bool Space::allows(Span span, const PassSchedule& pass) const {
  const double known_room = pass.slab > 0 ? target_.slab_megabytes : target_.waiting_megabytes;
  return (!pass.has_two_legs() || known_room > 0 || evidence_ == Evidence::device ||
          wants_two_legs_) &&
         restriction_.allows(shape_, span.start, pass);
}

std::vector<Split> Space::splits() const {
  std::vector<Split> all = splits_of(transform_, target_);
  if (restriction_.empty()) return all;
  std::erase_if(all, [&](const Split& split) {
    return !restriction_.allows("passes", split.size()) || std::isinf(time_of(split));
  });
  // Where the usual splits leave a named count of passes out, or leave nothing, any cut will do.
  const Span whole{0, total_bits(shape_)};
  for (unsigned passes = 1; passes <= whole.bits; ++passes) {
    const bool is_wanted =
        restriction_.names("passes") ? restriction_.allows("passes", passes) : all.empty();
    if (!is_wanted || std::ranges::count(all, passes, &Split::size) > 0) continue;
    if (const auto split = best_split(whole, passes)) all.push_back(*split);
  }
  return all;
}

std::optional<Split> Space::best_split(Span span, unsigned passes) const {
  std::map<unsigned, Split> best{{span.start, {}}};  // by where each ends
  for (unsigned left = passes; left > 0; --left) {
    for (const auto& [start, before] : std::exchange(best, {})) {
      for (unsigned end = left == 1 ? std::max(span.end(), start + 1) : start + 1;
           end <= span.end(); ++end) {
        Split split = before;
        split.push_back({start, end - start});
        if (time_of(split) < (best.contains(end) ? time_of(best[end]) : HUGE_VAL))
          best[end] = split;
      }
    }
  }
  return best.contains(span.end()) ? std::optional(best[span.end()]) : std::nullopt;
}

/// The named values, else those from `least` to `most`, or `all` that are legal.
std::vector<unsigned> Space::block_values(std::string_view name, u64 least, u64 most,
                                          bool all) const {
  const PassSchedule usual;
  std::vector<unsigned> list = Axis::named(name).values({shape_, target_, usual});
  std::erase_if(list, [&](unsigned value) {
    return !all && (value < least || value > most) &&
           !(name == "elements" && nttforge::contains(restriction_.values("radix"), value));
  });
  return restriction_.values(name, list);
}

std::vector<PassSchedule> Space::blocks(Span span, const Split& legs, bool all) const {
  const unsigned bytes = shape_.words.bytes;
  const unsigned slots = std::max(slots_of(shape_, legs.front()), slots_of(shape_, legs.back()));
  // Two legs need several blocks on a unit, to work while one waits, and small tiles would spend
  // their time at the counters.
  const bool is_free = legs.size() == 1 || all || wants_two_legs_ ||
                       restriction_.names("threads") || restriction_.names("elements");
  const u64 largest =
      is_free ? target_.lds_per_block : target_.lds_per_unit / (target_.legs_may_wait ? 3 : 2);
  const u64 smallest = std::max<u64>(pow2(slots) * bytes, is_free ? 0 : 16 << 10);
  const bool may_loop = legs.size() == 1 && shape_.from_evaluations && span.start < shape_.log_n &&
                        span.end() > shape_.log_n;
  const u64 points = pow2(
      Layouts::of(shape_, span.start, span.bits).both(Layout::interleaved) ? slots : shape_.log_n);
  const u64 least_threads = legs.size() == 1 ? target_.wave_sizes.front() : 128;
  std::vector<PassSchedule> blocks;
  for (const unsigned elements : block_values("elements", std::min<u64>(points, bytes > 8 ? 2 : 4),
                                              std::min<u64>(points, 256 / bytes), all)) {
    for (const unsigned threads : block_values("threads", least_threads, max_threads, all)) {
      const u64 tile_bytes = u64{threads} * elements * bytes;
      if (tile_bytes < smallest || tile_bytes > largest) continue;
      blocks.push_back({.stages = {}, .threads = threads, .elements = elements});
      if (may_loop) blocks.emplace_back(blocks.back()).loop = true;
    }
  }
  return blocks;
}

std::vector<Frame> Space::frames(Span span, bool all) const {
  std::vector<Frame> frames;
  for (const Split& legs : legs_of(transform_, target_, span, all || wants_two_legs_)) {
    for (const PassSchedule& block : blocks(span, legs, all)) frames.push_back({legs, block});
  }
  return frames;
}

/// The first `most` that are legal, in order of their times.
std::vector<Variant> Space::rank(Span span, const std::vector<PassSchedule>& passes,
                                 std::size_t most) const {
  std::set<PassSchedule> seen;
  std::vector<Variant> variants;
  for (const PassSchedule& schedule : passes) {
    if (variants.size() == most || !seen.insert(schedule).second || !allows(span, schedule))
      continue;
    effort_ += 24 + span.bits;  // about what lowering takes, in microseconds
    // An operation has at most two passes with large tables.
    const auto pass = if_legal([&] { return Pass::of(shape_, target_, schedule, span.start); });
    if (pass && pass->table_bytes <= table_budget(shape_) / 5 * 2)
      variants.push_back({schedule, estimate(transform_, target_, *pass).milliseconds});
  }
  sort_by(variants, [](const Variant& variant) { return variant.milliseconds; });
  return variants;
}

std::vector<Variant> Space::variants(Span span, const std::vector<Frame>& frames,
                                     std::size_t most) const {
  std::vector<PassSchedule> passes;
  for (const auto& [legs, block] : frames) {
    for (const PassSchedule& pass :
         usual_passes(transform_, target_, legs, block, restriction_.values("radix")))
      append(passes, restriction_.applied_to(pass));
  }
  return rank(span, passes, most);
}

Situation Space::situation(Span span, const PassSchedule& pass) const {
  // The block that takes another's place is as many later as the device holds.
  const Pass lowered = Pass::of(shape_, target_, pass, span.start);
  const Tile& tile = lowered.first().tile;
  const u64 batch = tile.adjacent_strands() ? 1 : transform_.extent.batch;
  const u64 sharing = tile.transposes() ? std::bit_ceil(batch) : batch;
  return {shape_, target_, pass, sharing,
          estimate(transform_, target_, lowered).resident_blocks * target_.units};
}

std::vector<Variant> Space::neighbours(Span span, const PassSchedule& pass) const {
  const Situation at = situation(span, pass);
  std::vector<PassSchedule> passes;
  vary_stages(passes, pass);
  for (const Axis& axis : axes()) {
    std::vector<unsigned> values = restriction_.values(axis.name, axis.values(at));
    std::ranges::sort(values);
    const long place = std::ranges::lower_bound(values, axis.of(pass)) - values.begin();
    for (long i = std::max(0L, place - axis.reach);
         i < std::min(std::ssize(values), place + axis.reach + 1); ++i)
      axis.member.set(passes.emplace_back(pass), values[std::size_t(i)]);
  }
  // From waiting to slabs and back takes several axes at once.
  if (pass.waits()) passes.push_back(in_slabs(shape_, target_, pass));
  if (pass.slab > 0) {
    PassSchedule& waiting = passes.emplace_back(pass);
    waiting.slab = 0;
    waiting.evict = false;
    waiting.lag = std::min(at.resident_blocks / 3, lags.back());
  }
  std::erase(passes, pass);
  return rank(span, passes);
}

double Space::predict(Span span, const PassSchedule& pass) const {
  return estimate(transform_, target_, Pass::of(shape_, target_, pass, span.start)).milliseconds;
}

bool Space::contains(const Schedule& schedule) const {
  const Split split = split_of(schedule);
  return is_legal(shape_, target_, schedule) && restriction_.allows("passes", split.size()) &&
         std::ranges::equal(split, schedule.passes, [&](Span span, const PassSchedule& pass) {
           return allows(span, pass);
         });
}

}  // namespace nttforge
