#include "tools/tune/search.hpp"

#include <cmath>

namespace nttforge {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr unsigned first_splits = 8;      // opened before any is refined
constexpr unsigned new_split_period = 8;  // after that, one proposal in this many opens another
constexpr double split_margin = 1.25;     // splits and shapes predicted to be slower wait until last

/// Which of the fastest splits each variation goes to, in turn.
constexpr std::array<std::size_t, 12> split_turns{0, 1, 0, 2, 0, 1, 0, 3, 0, 1, 0, 4};

}  // namespace

Search::Search(const Space& space, const std::vector<Schedule>& seeds)
    : space_(space), seeds_(seeds.begin(), seeds.end()), first_split_(split_of(seeds.at(0))), unopened_(space.splits()) {}

Search::SpanState& Search::state(Span span) {
  const auto [entry, is_new] = spans_.try_emplace(span);
  if (is_new) entry->second.shapes = space_.variants(span);
  return entry->second;
}

double Search::expected_time(const Split& split) {
  const double calibration = modelled_total_ > 0 ? measured_total_ / modelled_total_ : 1;
  double total = 0;
  for (const Span span : split) {
    const SpanState& known = state(span);
    total += known.leader            ? known.times.at(*known.leader)
             : known.shapes.empty() ? infinity
                                    : known.shapes.front().milliseconds * calibration;
  }
  return total;
}

/// The plan of the best known pass for each span.
std::optional<Schedule> Search::assemble(const Split& split) {
  Schedule schedule;
  for (const Span span : split) {
    const SpanState& known = state(span);
    if (!known.leader && known.shapes.empty()) return std::nullopt;
    schedule.passes.push_back(known.leader ? *known.leader : known.shapes.front().schedule);
  }
  return schedule;
}

bool Search::claim(const Schedule& schedule) {
  if (!proposed_.insert(schedule).second || !space_.is_legal(schedule)) return false;
  const Split split = split_of(schedule);
  std::erase(unopened_, split);
  for (std::size_t i = 0; i < split.size(); ++i) state(split[i]).proposed.insert(schedule.passes[i]);
  return true;
}

/// Improvements to different passes, put together. It needs no compile.
std::optional<Schedule> Search::recombine() {
  double fastest = infinity;
  for (const auto& [split, time] : opened_) fastest = std::min(fastest, time);
  for (const auto& [split, time] : opened_) {
    if (expected_time(split) >= std::min(time, fastest * 1.02)) continue;
    if (auto schedule = assemble(split); schedule && claim(*schedule)) return schedule;
  }
  return std::nullopt;
}

std::optional<Schedule> Search::open_split() {
  while (!unopened_.empty()) {
    const auto next = std::ranges::min_element(unopened_, {}, [&](const Split& split) { return expected_time(split); });
    auto schedule = assemble(*next);
    unopened_.erase(next);
    if (schedule && claim(*schedule)) return schedule;
  }
  return std::nullopt;
}

/// By turns another tile shape, and a neighbour of the leader.
std::optional<PassSchedule> Search::next_variant(Span span) {
  SpanState& known = state(span);
  const auto untried = [&](const std::vector<Variant>& variants) -> const Variant* {
    const auto found = std::ranges::find_if(variants, [&](const Variant& v) { return !known.proposed.contains(v.schedule); });
    return found == variants.end() ? nullptr : &*found;
  };
  if (known.leader && known.around_leader.empty()) known.around_leader = space_.neighbours(span, *known.leader);
  const Variant* const shape = untried(known.shapes);
  const Variant* const neighbour = untried(known.around_leader);
  const bool promising = shape != nullptr && shape->milliseconds < split_margin * known.shapes.front().milliseconds;
  const unsigned turn = known.turns++;
  const bool shape_turn = promising ? turn < 4 || turn % 2 == 0 : turn % 6 == 5;
  const Variant* const chosen = shape != nullptr && (shape_turn || neighbour == nullptr) ? shape : neighbour;
  if (chosen == nullptr) return std::nullopt;
  known.proposed.insert(chosen->schedule);
  return chosen->schedule;
}

std::optional<Schedule> Search::vary(const Split& split) {
  std::vector<std::size_t> order(split.size());
  for (std::size_t i = 0; i < order.size(); ++i) order[i] = i;
  sort_by(order, [&](std::size_t i) { return state(split[i]).turns; });
  for (const std::size_t i : order) {
    while (const auto pass = next_variant(split[i])) {
      auto schedule = assemble(split);
      if (!schedule) return std::nullopt;
      schedule->passes[i] = *pass;
      if (claim(*schedule)) return schedule;
    }
  }
  return std::nullopt;
}

std::optional<Schedule> Search::propose() {
  for (; !seeds_.empty(); seeds_.pop_front()) {
    if (claim(seeds_.front())) return seeds_.front();
  }
  if (auto schedule = recombine()) return schedule;
  if (++proposals_ <= first_splits || proposals_ % new_split_period == 0) {
    if (auto schedule = open_split()) return schedule;
  }
  std::vector<Split> ranked;
  for (const auto& [split, time] : opened_) ranked.push_back(split);
  sort_by(ranked, [&](const Split& split) { return opened_.at(split); });
  if (ranked.empty()) return vary(first_split_);  // keeps the workers busy until results come in
  const std::size_t turn = split_turns[variations_++ % split_turns.size()];
  if (turn < ranked.size() && opened_.at(ranked[turn]) < split_margin * opened_.at(ranked[0])) {
    if (auto schedule = vary(ranked[turn])) return schedule;
  }
  for (const Split& split : ranked) {
    if (auto schedule = vary(split)) return schedule;
  }
  return open_split();
}

void Search::report(const Schedule& schedule, double milliseconds) {
  proposed_.insert(schedule);
  if (!std::isfinite(milliseconds)) return;
  results_[schedule] = milliseconds;
  const Split split = split_of(schedule);
  double& fastest = opened_.try_emplace(split, infinity).first->second;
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
  for (const auto& [i, prediction] : predictions) {
    SpanState& known = state(split[i]);
    const double time = known.times[schedule.passes[i]] = unexplained * prediction / modelled;
    known.proposed.insert(schedule.passes[i]);
    if (known.leader && time >= known.times.at(*known.leader)) continue;
    known.leader = schedule.passes[i];
    known.around_leader.clear();
  }
}

std::vector<Schedule> Search::best(std::size_t count) const {
  std::vector<Schedule> schedules;
  for (const auto& [schedule, time] : results_) schedules.push_back(schedule);
  sort_by(schedules, [&](const Schedule& schedule) { return results_.at(schedule); });
  schedules.resize(std::min(count, schedules.size()));
  return schedules;
}

}  // namespace nttforge
