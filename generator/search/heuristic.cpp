// The schedule for a transform that nobody has tuned. Ranking every variant would take up to a
// second, so one glance at each span ranks the splits, and only the best get a closer look.
#include <cmath>
#include <set>

#include "generator/search/space.hpp"

namespace nttforge {
namespace {

constexpr u64 most_effort = 25000;

/// One kernel needs no workspace and one launch. It is always taken for a transform that fits a
/// block with ease, unless a few large blocks would leave most of the device idle.
double one_kernel_preference(const Transform& transform, const Target& target) {
  const u64 bytes = pow2(transform.shape.log_n) * transform.shape.words.bytes;
  // One kernel repeats the inverse for each coset.
  if (transform.shape.from_evaluations && transform.shape.log_blowup > 1) return 1;
  const bool fills_device = transform.count() >= target.units;
  return bytes <= (fills_device ? 64 << 10 : 8 << 10) ? 1e-9 : 0.8;
}

}  // namespace

/// Starts from the first frame that has a variant. A thorough descent then changes the block and
/// the cut in turn, and ends with the best frames' other variants.
std::vector<Variant> Space::descend_through(Span span, const std::vector<Frame>& frames,
                                            bool thorough) const {
  std::vector<Variant> found;
  std::multimap<double, const Frame*> times;
  std::set<const Frame*> tried;
  std::set<Split> cuts;  // each is also tried with its most usual block
  const auto visit = [&](const Frame& frame) {
    if (!tried.insert(&frame).second) return;
    for (const Variant& variant : variants(span, {frame}, thorough ? 2 : 1))
      times.emplace(found.emplace_back(variant).milliseconds, &frame);
  };
  for (auto frame = frames.begin(); frame != frames.end() && times.empty(); ++frame) visit(*frame);
  if (!thorough || times.empty()) return found;
  for (const bool keeps_cut : {true, false, true}) {
    const Frame& leader = *times.begin()->second;
    for (const Frame& frame : frames) {
      if (keeps_cut ? frame.legs == leader.legs
                    : frame.block == leader.block || cuts.insert(frame.legs).second)
        visit(frame);
    }
  }
  for (int i = 0; i < 3 && !times.empty(); ++i)
    append(found, variants(span, {*times.extract(times.begin()).mapped()}));
  return found;
}

/// Starts from even legs and a middling block, for one leg and for two.
std::optional<Variant> Space::descend(Span span, bool thorough) const {
  std::vector<Frame> all = frames(span);
  sort_by(all, [&](const Frame& frame) {
    const auto distance = [](double a, double b) { return std::abs(std::log2(a / b)); };
    const auto slots = [&](Span leg) { return slots_of(shape_, leg) + 1; };
    const auto& [legs, block] = frame;
    return 16 * distance(slots(legs.front()), slots(legs.back())) + distance(block.threads, 256) +
           distance(block.elements * shape_.words.bytes, 128);
  });
  std::vector<Variant> found;
  for (const std::size_t legs : {1, 2}) {
    std::vector<Frame> alike;
    std::ranges::copy_if(all, std::back_inserter(alike),
                         [&](const Frame& frame) { return frame.legs.size() == legs; });
    append(found, descend_through(span, alike, thorough));
  }
  if (found.empty()) return std::nullopt;
  return std::ranges::min(found, {}, &Variant::milliseconds);
}

double Space::time_of(const Split& split) const {
  double time = 0;
  for (auto span = split.begin(); span != split.end() && time < HUGE_VAL; ++span) {
    const auto [known, is_new] = best_known_.try_emplace(*span);
    if (is_new) known->second = descend(*span, false);
    time += known->second ? known->second->milliseconds : HUGE_VAL;
  }
  return time;
}

Schedule Space::heuristic() const {
  std::multimap<double, Split> ranked;
  const auto add = [&](const Split& split) {
    const double time =
        time_of(split) * (split.size() == 1 ? one_kernel_preference(transform_, target_) : 1);
    if (time < HUGE_VAL) ranked.emplace(time, split);
  };
  for (const Split& split : splits()) add(split);
  // A glance errs most on long spans, so the counts of passes take turns, from the lowest.
  std::multimap<std::size_t, Split> queue;
  std::map<std::size_t, std::size_t> turns;
  for (const auto& [time, split] : std::exchange(ranked, {}))
    queue.emplace(turns[split.size()]++ + split.size(), split);
  std::set<Span> seen;
  effort_ = 0;
  for (auto next = queue.begin(); next != queue.end() && effort_ < most_effort; ++next) {
    for (const Span span : next->second) {
      if (seen.insert(span).second) best_known_[span] = descend(span, true);
    }
  }
  for (const auto& [turn, split] : queue) add(split);

  for (const auto& [time, split] : ranked) {
    Schedule schedule;
    for (const Span span : split) schedule.passes.push_back(best_known_[span]->schedule);
    if (!contains(schedule)) continue;
    // The model does not see what fetching ahead gains, and it pays surely only in a lone kernel.
    Schedule fetching = schedule;
    fetching.passes[0].ahead = situation(split[0], schedule.passes[0]).resident_blocks;
    return split.size() == 1 && contains(fetching) ? fetching : schedule;
  }
  fail("no schedule of {} fits {}{}", shape_.key(), target_.arch,
       restriction_.empty() ? "" : " within the restrictions");
}

}  // namespace nttforge
