#include "tools/tune/every_pass.hpp"

namespace nttforge {

EveryPass::EveryPass(const Space& space) : space_(space) {
  const unsigned total = total_bits(space.shape());
  for (unsigned bits = total == 0 ? 0 : 1; bits <= total; ++bits) {
    for (unsigned start = 0; start + bits <= total; ++start) spans_.push_back({start, bits});
  }
}

/// With the fewest other passes that the restriction allows.
std::optional<Split> EveryPass::split_around(Span span) const {
  const Span front{0, span.start};
  const Span back{span.end(), total_bits(space_.shape()) - span.end()};
  for (unsigned others = 0; others <= front.bits + back.bits; ++others) {
    if (!space_.restriction().allows("passes", others + 1)) continue;
    for (unsigned before = 0; before <= others; ++before) {
      std::optional<Split> split = space_.best_split(front, before);
      const std::optional<Split> rest = split ? space_.best_split(back, others - before) : split;
      if (!rest) continue;
      split->push_back(span);
      append(*split, *rest);
      return split;
    }
  }
  return std::nullopt;
}

bool EveryPass::open_next_span() {
  for (; open_.empty() && !spans_.empty(); spans_.pop_back()) {
    span_ = spans_.back();
    const std::vector<Frame> frames = space_.frames(span_, true);
    const std::optional<Split> split = frames.empty() ? std::nullopt : split_around(span_);
    if (!split) continue;
    split_ = *split;
    for (const Frame& frame : frames) {
      if (!frame.block.loop) open_.push_back({frame.block, frame.legs});
    }
    // With n = 1 each walk is one empty stage.
    for (Partial& partial : open_)
      partial.pass.stages.resize(span_.bits == 0 ? walks_of(space_.shape()).size() : 0);
  }
  return !open_.empty();
}

void EveryPass::add_stages(const Partial& partial) {
  const unsigned log_n = space_.shape().log_n;
  const unsigned start = span_.start + partial.pass.bits();
  const Span leg = start < partial.legs.front().end() ? partial.legs.front() : partial.legs.back();
  const unsigned most =
      std::min({floor_log2(partial.pass.elements), leg.end() - start, log_n - start % log_n});
  for (unsigned bits = 1; bits <= most; ++bits) {
    if (!space_.restriction().allows_stage(space_.shape(), start, bits)) continue;
    open_.emplace_back(partial).pass.stages.push_back(
        {.bits = bits, .starts_leg = start == leg.start && start != span_.start});
  }
}

/// Takes the least LDS, and slabs where legs cannot wait, unless those are chosen already. If that
/// is not legal, no later choice can mend it.
PassSchedule EveryPass::forgiving(const Partial& partial) const {
  const auto is_open = [&](std::string_view name) {
    return &Axis::named(name) >= axes().data() +
                                     std::max(partial.choices, partial.pass.stages.size()) -
                                     partial.pass.stages.size();
  };
  PassSchedule pass = partial.pass;
  if (is_open("lds")) pass.lds = LdsStyle::linear;
  if (is_open("slab") && pass.has_two_legs() && !space_.target().legs_may_wait) pass.slab = 1;
  return pass;
}

void EveryPass::add_choices(const Partial& partial) {
  const std::size_t stages = partial.pass.stages.size();
  Partial next = partial;
  ++next.choices;
  const auto offer = [&] {
    if (if_legal([&] {
          return Pass::of(space_.shape(), space_.target(), forgiving(next), span_.start);
        }))
      open_.push_back(next);
  };
  if (partial.choices < stages) {
    for (const unsigned source : space_.restriction().values("twiddles", {0, 1, 2})) {
      next.pass.stages[partial.choices].twiddles = Twiddles(source);
      offer();
    }
    return;
  }
  const Axis& axis = axes()[partial.choices - stages];
  if (axis.name == "threads" || axis.name == "elements") return open_.push_back(next);
  const PassSchedule so_far = forgiving(partial);
  std::vector<unsigned> values = axis.values(space_.situation(span_, so_far));
  if (!contains(values, axis.of(partial.pass))) values.push_back(axis.of(partial.pass));
  for (const unsigned value : space_.restriction().values(axis.name, values)) {
    axis.member.set(next.pass, value);
    offer();
  }
}

std::optional<EveryPass::Found> EveryPass::next() {
  while (open_next_span()) {
    const Partial partial = std::move(open_.back());
    open_.pop_back();
    if (partial.pass.bits() < span_.bits) {
      add_stages(partial);
    } else if (partial.choices < partial.pass.stages.size() + axes().size()) {
      add_choices(partial);
    } else {
      return Found{split_, *index_of(split_, span_), partial.pass};
    }
  }
  return std::nullopt;
}

}  // namespace nttforge
