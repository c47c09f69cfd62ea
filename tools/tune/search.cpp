#include "tools/tune/search.hpp"

#include <cmath>

namespace nttforge {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr unsigned first_splits = 6;       // opened before any is refined
constexpr unsigned new_split_period = 10;  // after that, one proposal in this many opens another
constexpr double contender_margin = 1.06;  // a split this close to the best shares its turns
constexpr double sibling_doubt = 0.03;
constexpr double model_doubt =
    1.12;  // how far the model may be off for a tile that has not been tried

/// What is expected to be slower than the best by more than a margin waits until nothing else is
/// left.
constexpr std::array margins{1.02, 1.06, 1.12, 1.3, infinity};

/// Which of the fastest splits each variation goes to, in turn.
constexpr std::array<std::size_t, 12> split_turns{0, 1, 0, 2, 0, 1, 3, 0, 4, 1, 0, 2};

/// Only the card can say what another wave size, a cache hint or slabs do, so each is tried early.
bool is_beyond_the_model(const PassSchedule& from, const PassSchedule& to) {
  return from.wave != to.wave || from.evict != to.evict || (from.slab > 0) != (to.slab > 0);
}

/// Names a change by the settings that it adds and removes; a change of stages is specific to its
/// span.
std::string change_between(const PassSchedule& from, const PassSchedule& to, Span span) {
  if ((from.slab > 0) != (to.slab > 0)) return "slabs";
  for (const Axis& axis : axes()) {
    if (axis.of(from) != axis.of(to))
      return formatted("{} {} {}", axis.name, axis.of(from), axis.of(to));
  }
  std::string change = formatted("{}+{}", span.start, span.bits);
  for (std::size_t i = 0; i < to.stages.size(); ++i) {
    if (to.stages[i] != from.stages[i])
      change += formatted(" {}:{}{}", i, to.stages[i].bits, name_of(to.stages[i].twiddles));
  }
  return change;
}

}  // namespace

Search::Search(const Space& space, bool exhaustive) : space_(space), unopened_(space.splits()) {
  if (exhaustive) every_pass_.emplace(space);
}

Search::SpanState& Search::state(Span span) {
  const auto [entry, is_new] = spans_.try_emplace(span);
  if (is_new) entry->second.shapes = space_.variants(span, space_.frames(span));
  return entry->second;
}

double Search::expected_time(const Split& split) {
  const double calibration = modelled_total_ > 0 ? measured_total_ / modelled_total_ : 1;
  double total = 0;
  for (const Span span : split) {
    const SpanState& known = state(span);
    if (known.best() == nullptr) return infinity;
    total += known.leader() != nullptr ? known.by_time.begin()->first
                                       : known.shapes.front().milliseconds * calibration;
  }
  return total;
}

/// The plan of the best known pass for each span.
std::optional<Schedule> Search::assemble(const Split& split) {
  Schedule schedule;
  for (const Span span : split) {
    const SpanState& known = state(span);
    if (known.best() == nullptr) return std::nullopt;
    schedule.passes.push_back(*known.best());
  }
  return schedule;
}

bool Search::claim(const Schedule& schedule) {
  if (!proposed_.insert(schedule).second || !space_.contains(schedule)) return false;
  const Split split = split_of(schedule);
  std::erase(unopened_, split);
  opened_.try_emplace(split, infinity);
  for (std::size_t i = 0; i < split.size(); ++i)
    state(split[i]).proposed.insert(schedule.passes[i]);
  return true;
}

/// Improvements to different passes, put together. It needs no compile.
std::optional<Schedule> Search::recombine() {
  double fastest = infinity;
  for (const auto& [split, time] : opened_) fastest = std::min(fastest, time);
  for (const auto& [split, time] : opened_) {
    if (time == infinity ||
        expected_time(split) >= std::min(time * 0.998, fastest * contender_margin))
      continue;
    if (auto schedule = assemble(split); schedule && claim(*schedule)) return schedule;
  }
  return std::nullopt;
}

std::optional<Schedule> Search::open_split(double margin) {
  double fastest = infinity;
  for (const auto& [split, time] : opened_)
    fastest = std::min(fastest, time < infinity ? time : expected_time(split));
  while (!unopened_.empty()) {
    const auto next = std::ranges::min_element(
        unopened_, {}, [&](const Split& split) { return expected_time(split); });
    // A split that has not been refined yet is given the benefit of the doubt.
    if (expected_time(*next) > fastest * margin * model_doubt) break;
    auto schedule = assemble(*next);
    unopened_.erase(next);
    if (schedule && claim(*schedule)) return schedule;
  }
  return std::nullopt;
}

/// The most promising neighbour of `parent`: by the model at first, then by what like changes gave.
std::optional<PassSchedule> Search::next_neighbour(Span span, const PassSchedule& parent,
                                                   double margin) {
  SpanState& known = state(span);
  const auto [entry, is_new] = known.neighbours.try_emplace(parent);
  std::vector<Neighbour>& neighbours = entry->second;
  if (is_new) {
    const double prediction = space_.predict(span, parent);
    for (const Variant& variant : space_.neighbours(span, parent)) {
      neighbours.push_back({variant.schedule, std::log(variant.milliseconds / prediction),
                            is_beyond_the_model(parent, variant.schedule),
                            &lessons_[change_between(parent, variant.schedule, span)]});
    }
  }
  std::erase_if(neighbours, [&](const Neighbour& neighbour) {
    return known.proposed.contains(neighbour.pass);
  });
  const auto expected = [](const Neighbour& neighbour) {
    if (neighbour.is_beyond_the_model && neighbour.lesson->count == 0) return -infinity;
    return (0.5 * neighbour.log_predicted_ratio + neighbour.lesson->log_ratio_sum) /
           (1 + neighbour.lesson->count);
  };
  const auto best = std::ranges::min_element(neighbours, {}, expected);
  if (best == neighbours.end() || expected(*best) >= std::log(margin)) return std::nullopt;
  known.parents.emplace(best->pass, parent);
  return best->pass;
}

/// A neighbour of the fastest pass that has any left to try.
std::optional<PassSchedule> Search::next_neighbour(Span span, double margin) {
  const SpanState& known = state(span);
  // With the narrowest margin only the leader is a parent; a wider one admits its close rivals.
  const double rival_margin = std::pow(margin / margins[0], 0.25);
  for (const auto& [time, parent] : known.by_time) {
    const double handicap = time / known.by_time.begin()->first;
    if (handicap > rival_margin) break;
    if (auto pass = next_neighbour(span, parent, margin / handicap)) return pass;
  }
  return std::nullopt;
}

/// The model's best untried tile, corrected by its family's results. It is doubted more with each
/// sibling that has been tried, so that no one family takes every turn.
std::optional<PassSchedule> Search::next_shape(Span span, double margin) {
  SpanState& known = state(span);
  double least_error = infinity;
  for (const auto& [key, family] : known.families) {
    if (family.error > 0) least_error = std::min(least_error, family.error);
  }
  const PassSchedule* best = nullptr;
  double best_time = infinity;
  for (const auto& [pass, predicted] : known.shapes) {
    if (predicted >= std::min(best_time, known.shapes.front().milliseconds * margin * model_doubt))
      break;
    if (known.proposed.contains(pass)) continue;
    const Family& family = known.families[family_of(pass)];
    const double expected = predicted * std::max(1.0, family.error / least_error) *
                            (1 + sibling_doubt * std::sqrt(family.proposed));
    if (expected >= best_time) continue;
    best = &pass;
    best_time = expected;
  }
  return best != nullptr ? std::optional(*best) : std::nullopt;
}

/// By turns another tile shape, and a neighbour of the leader.
std::optional<PassSchedule> Search::next_variant(Span span, double margin) {
  SpanState& known = state(span);
  const std::optional<PassSchedule> shape = next_shape(span, margin);
  std::optional<PassSchedule> chosen;
  if (!shape || (known.turns >= 4 && known.turns % 3 != 0)) chosen = next_neighbour(span, margin);
  if (!chosen && shape) {
    chosen = shape;
    ++known.families[family_of(*shape)].proposed;
  }
  if (!chosen) return std::nullopt;
  ++known.turns;
  known.proposed.insert(*chosen);
  return chosen;
}

std::optional<Schedule> Search::vary(const Split& split, double margin) {
  std::vector<std::size_t> order(split.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
  sort_by(order, [&](std::size_t i) { return state(split[i]).turns; });
  for (const std::size_t i : order) {
    while (const auto pass = next_variant(split[i], margin)) {
      auto schedule = assemble(split);
      if (!schedule) return std::nullopt;
      schedule->passes[i] = *pass;
      if (claim(*schedule)) return schedule;
    }
  }
  return std::nullopt;
}

/// Varies one of the fastest splits, and looks ever wider as they run dry.
std::optional<Schedule> Search::refine() {
  std::vector<std::pair<double, Split>> ranked;
  for (const auto& [split, time] : opened_)
    ranked.emplace_back(results_.empty() ? expected_time(split) : time, split);
  std::ranges::sort(ranked);
  const std::size_t turn = split_turns[variations_++ % split_turns.size()];
  if (turn < ranked.size() && ranked[turn].first < contender_margin * ranked[0].first) {
    if (auto schedule = vary(ranked[turn].second, margins[0])) return schedule;
  }
  for (const double margin : margins) {
    if (margin == infinity && !results_.empty()) break;
    for (const auto& [time, split] : ranked) {
      if (time > ranked[0].first * margin * contender_margin) break;
      if (auto schedule = vary(split, margin)) return schedule;
    }
    if (auto schedule = open_split(margin)) return schedule;
  }
  return std::nullopt;
}

/// The next legal pass that has had no trial, beside the best known for the rest of a split.
std::optional<Schedule> Search::exhaust() {
  while (const auto found = every_pass_->next()) {
    if (state(found->split[found->index]).proposed.contains(found->pass)) continue;
    Schedule schedule;
    for (const Span span : found->split) {
      const bool is_found = schedule.passes.size() == found->index;
      schedule.passes.push_back(is_found ? found->pass : *state(span).best());
    }
    if (claim(schedule)) return schedule;
  }
  return std::nullopt;
}

std::optional<Schedule> Search::propose() {
  for (; !seeds_.empty(); seeds_.pop_front()) {
    if (claim(seeds_.front())) return seeds_.front();
  }
  if (auto schedule = recombine()) return schedule;
  if (++proposals_ <= first_splits || proposals_ % new_split_period == 0) {
    if (auto schedule = open_split(margins[0])) return schedule;
  }
  if (auto schedule = has_run_dry_ ? std::nullopt : refine()) return schedule;
  has_run_dry_ = every_pass_.has_value();
  return every_pass_ ? exhaust() : std::nullopt;
}

void Search::charge(Span span, const PassSchedule& pass, double milliseconds) {
  SpanState& known = state(span);
  known.times[pass] = milliseconds;
  known.proposed.insert(pass);
  if (const auto parent = known.parents.find(pass); parent != known.parents.end()) {
    Lesson& lesson = lessons_[change_between(parent->second, pass, span)];
    lesson.log_ratio_sum += std::log(milliseconds / known.times.at(parent->second));
    ++lesson.count;
  }
  known.by_time.emplace(milliseconds, pass);
  if (*known.leader() == pass) has_run_dry_ = false;
  double& least = known.families[family_of(pass)].error;
  const double error = milliseconds / space_.predict(span, pass);
  least = least > 0 ? std::min(least, error) : error;
}

void Search::report(const Schedule& schedule, double milliseconds) {
  proposed_.insert(schedule);
  const Split split = split_of(schedule);
  std::erase(unopened_, split);
  double& fastest = opened_.try_emplace(split, infinity).first->second;
  if (!std::isfinite(milliseconds)) {
    results_.erase(schedule);
    return;
  }
  results_[schedule] = milliseconds;
  fastest = std::min(fastest, milliseconds);

  // The new passes share what the known ones leave unexplained, in the model's proportions.
  double unexplained = milliseconds;
  double modelled = 0;
  std::map<std::size_t, double> predictions;
  for (std::size_t i = 0; i < split.size(); ++i) {
    const auto& times = state(split[i]).times;
    const auto known = times.find(schedule.passes[i]);
    if (known != times.end()) {
      unexplained -= known->second;
    } else {
      modelled += predictions[i] = space_.predict(split[i], schedule.passes[i]);
    }
  }
  if (predictions.size() == split.size()) {
    measured_total_ += milliseconds;
    modelled_total_ += modelled;
  }
  unexplained = std::max(unexplained, milliseconds / 100);  // noise must not make a pass free
  for (const auto& [i, prediction] : predictions)
    charge(split[i], schedule.passes[i], unexplained * prediction / modelled);
}

std::vector<Schedule> Search::best(std::size_t count) const {
  std::vector<Schedule> schedules;
  for (const auto& [schedule, time] : results_) schedules.push_back(schedule);
  sort_by(schedules, [&](const Schedule& schedule) { return results_.at(schedule); });
  schedules.resize(std::min(count, schedules.size()));
  return schedules;
}

}  // namespace nttforge
