#include "runtime/loader.hpp"

#include <set>

#include "generator/memo.hpp"
#include "generator/search/space.hpp"
#include "tuning_db/plan_text.hpp"
#include "tuning_db/ranking.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_bucket_distance = 2;    // further off, the heuristic is the better guess
constexpr unsigned log_saturating_bytes = 27;  // past this much data, more changes nothing

unsigned distance(const Record& record, const Transform& transform) {
  const unsigned bucket = transform.batch_bucket();
  return std::max(record.bucket, bucket) - std::min(record.bucket, bucket);
}

/// All that the heuristic's answer depends on.
std::string heuristic_key(const Transform& transform, const Target& target) {
  const Extent& extent = transform.extent;
  const std::array facts{target.gigahertz,       target.gigabytes_per_second,
                         target.cache_megabytes, target.kept_megabytes,
                         target.adds_per_clock,  target.multiplies_per_clock,
                         double(target.units),   double(target.line_bytes)};
  return formatted("heuristic {} {} {} {} {} {} {}", target.arch, transform.shape.key(),
                   transform.shape.words.fold_bit, extent.batch, extent.limbs, extent.cosets,
                   fmt::join(facts, ","));
}

}  // namespace

StoredPlans::StoredPlans(const Shape& shape, const Target& target, std::string model,
                         const Settings& settings)
    : target_(target), model_(std::move(model)) {
  for (const std::string& key : std::set{shape.key(), shape.plainer().key()}) load(key, settings);
}

void StoredPlans::load(const std::string& key, const Settings& settings) {
  try {
    if (const auto file = settings.database_file(target_.arch)) {
      for (Record& record : TuningDb(*file, TuningDb::Access::read).winners(key))
        winners_.push_back({std::move(record), false, file->string()});
    }
  } catch (const Error& error) {
    settings.warn(error.what());
  }
  if (!settings.shipped_plans) return;
  for (Record& record : shipped_winners(target_.arch, key))
    winners_.push_back({std::move(record), true, "the shipped plans"});
}

std::vector<StoredPlans::Stored> StoredPlans::ranked(const Transform& transform,
                                                     const std::string& key) const {
  const Shape& shape = transform.shape;
  std::vector<Stored> winners = winners_;
  std::erase_if(winners, [&](const Stored& winner) {
    const Record& record = winner.record;
    const unsigned log_bytes = std::min(record.bucket, transform.batch_bucket()) + shape.log_out() +
                               floor_log2(shape.words.bytes);
    return record.shape != key || !record.has_time() ||
           (distance(record, transform) > max_bucket_distance && log_bytes < log_saturating_bytes);
  });
  const auto contender = [&](const Stored& winner) {
    const Record& record = winner.record;
    return Contender{record, distance(record, transform), winner.shipped, record.device != model_};
  };
  // Not std::sort: three records may outrank each other in a circle, if only some times compare.
  for (auto next = winners.begin(); next != winners.end(); ++next)
    std::iter_swap(next, std::ranges::min_element(next, winners.end(), outranks, contender));
  return winners;
}

std::vector<Choice> StoredPlans::choices(
    const Transform& transform, const std::function<void(const std::string&)>& warn) const {
  const std::string key = transform.shape.key();
  std::vector<Stored> winners = ranked(transform, key);
  if (const std::string plainer = transform.shape.plainer().key(); plainer != key)
    append(winners, ranked(transform, plainer));

  std::vector<Choice> choices;
  for (const auto& [record, shipped, origin] : winners) {
    const bool measured = record.outcome == Outcome::measured;
    const bool is_exact = distance(record, transform) == 0 && record.shape == key;
    const Source source = !measured  ? Source::estimated
                          : is_exact ? Source::measured
                                     : Source::nearest;
    try {
      const Schedule schedule = Schedule::parse(record.schedule);
      // Transforms that share a block in a larger batch would leave most of it idle in this one.
      const auto wastes = [&](const PassSchedule& pass) {
        return pass.share > std::bit_ceil(transform.extent.batch);
      };
      if (std::ranges::any_of(schedule.passes, wastes)) continue;
      lower(transform.shape, target_, schedule);
      choices.push_back(
          {schedule, source,
           formatted("from {}: {} for {}{}", origin,
                     measured ? "measured on " + record.device : "estimated without the card",
                     record.problem, record.is_noisy() ? ", with noise" : ""),
           record});
    } catch (const InvalidInput& error) {
      if (warn) warn(formatted("a plan in {} is ignored: {}", origin, error.what()));
    }
  }
  return choices;
}

Choice heuristic_choice(const Transform& transform, const Target& target, CodeCache* cache) {
  static Memo<std::string, Schedule> known;
  const std::string key = heuristic_key(transform, target);
  const auto search = [&] { return Space(transform, target).heuristic(); };
  const Schedule schedule = known.get(key, [&] {
    if (cache == nullptr) return search();
    return Schedule::parse(cache->text(key, [&] { return search().to_string(); }));
  });
  return {schedule, Source::heuristic, "nothing like it has been tuned for " + target.arch};
}

}  // namespace nttforge
