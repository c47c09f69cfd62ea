#include "runtime/loader.hpp"

#include "generator/memo.hpp"
#include "generator/search/space.hpp"
#include "tuning_db/plan_text.hpp"
#include "tuning_db/ranking.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_bucket_distance = 2;    // further off, the heuristic is the better guess
constexpr unsigned log_saturating_bytes = 27;  // past this much data, more changes nothing

struct Stored {
  Record record;
  bool shipped;
  std::string origin;
};

std::vector<Stored> stored_winners(const std::string& shape, const Target& target,
                                   const Settings& settings) {
  std::vector<Stored> winners;
  try {
    if (const auto file = settings.database_file(target.arch)) {
      for (Record& record : TuningDb(*file, TuningDb::Access::read).winners(shape)) {
        winners.push_back({std::move(record), false, file->string()});
      }
    }
  } catch (const Error& error) {
    settings.warn(error.what());
  }
  if (settings.shipped_plans) {
    for (Record& record : shipped_winners(target.arch, shape))
      winners.push_back({std::move(record), true, "the shipped plans"});
  }
  return winners;
}

}  // namespace

std::vector<Choice> stored_choices(const Transform& transform, const Target& target,
                                   const std::string& model, const Settings& settings) {
  const Shape& shape = transform.shape;
  const unsigned bucket = transform.batch_bucket();
  const auto distance = [&](const Record& record) {
    return std::max(record.bucket, bucket) - std::min(record.bucket, bucket);
  };
  std::vector<Stored> winners = stored_winners(shape.key(), target, settings);
  std::erase_if(winners, [&](const Stored& winner) {
    const unsigned log_bytes =
        std::min(winner.record.bucket, bucket) + shape.log_out() + floor_log2(shape.words.bytes);
    return !winner.record.has_time() ||
           (distance(winner.record) > max_bucket_distance && log_bytes < log_saturating_bytes);
  });
  const auto contender = [&](const Stored& winner) {
    const Record& record = winner.record;
    return Contender{record, distance(record), winner.shipped, record.device != model};
  };
  // Not std::sort: three records may outrank each other in a circle, if only some times compare.
  for (auto next = winners.begin(); next != winners.end(); ++next)
    std::iter_swap(next, std::ranges::min_element(next, winners.end(), outranks, contender));

  std::vector<Choice> choices;
  for (const auto& [record, shipped, origin] : winners) {
    const bool measured = record.outcome == Outcome::measured;
    const Source source = !measured               ? Source::estimated
                          : distance(record) == 0 ? Source::measured
                                                  : Source::nearest;
    try {
      const Schedule schedule = Schedule::parse(record.schedule);
      lower(shape, target, schedule);
      choices.push_back(
          {schedule, source,
           formatted("from {}: {} for {}{}", origin,
                     measured ? "measured on " + record.device : "estimated without the card",
                     record.problem, record.is_noisy() ? ", with noise" : ""),
           record});
    } catch (const InvalidInput& error) {
      settings.warn(formatted("a plan in {} is ignored: {}", origin, error.what()));
    }
  }
  return choices;
}

Choice heuristic_choice(const Transform& transform, const Target& target) {
  static Memo<std::tuple<std::string, unsigned, u64, unsigned, Target>, Schedule> known;
  Target facts = target;
  facts.custom_templates.reset();
  const Schedule schedule = known.get({transform.shape.key(), transform.shape.words.fold_bit,
                                       transform.extent.batch, transform.extent.limbs, facts},
                                      [&] { return Space(transform, target).heuristic(); });
  return {schedule, Source::heuristic, "nothing like it has been tuned for " + target.arch};
}

}  // namespace nttforge
