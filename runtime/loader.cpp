#include "runtime/loader.hpp"

#include "generator/search/space.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

constexpr unsigned max_bucket_distance = 3;  // further off, the heuristic is the better guess

struct Stored {
  Record record;
  std::string origin;
};

std::vector<Stored> stored_winners(const Transform& transform, const Target& target, const Settings& settings) {
  const std::filesystem::path file = TuningDb::file_in(settings.database, target.arch);
  std::error_code ignored;
  if (settings.database.empty() || !std::filesystem::exists(file, ignored)) return {};
  std::vector<Stored> winners;
  try {
    for (Record& record : TuningDb(file, TuningDb::Access::read).winners(transform.shape.key())) {
      winners.push_back({std::move(record), file.string()});
    }
  } catch (const Error& error) {
    settings.warn(error.what());
  }
  return winners;
}

}  // namespace

Choice choose_schedule(const Transform& transform, const Target& target, const std::string& model,
                       const Settings& settings, std::string_view forced) {
  if (!forced.empty()) return {Schedule::parse(forced), Source::forced, "given by the caller"};

  const auto distance = [&](const Record& record) {
    return std::max(record.bucket, transform.batch_bucket()) - std::min(record.bucket, transform.batch_bucket());
  };
  std::vector<Stored> winners = stored_winners(transform, target, settings);
  std::erase_if(winners, [&](const Stored& winner) { return distance(winner.record) > max_bucket_distance; });
  sort_by(winners, [&](const Stored& winner) {
    const Record& record = winner.record;
    return std::tuple{record.outcome != Outcome::measured, distance(record), record.device != model};
  });
  for (const auto& [record, origin] : winners) {
    const bool measured = record.outcome == Outcome::measured;
    try {
      const Schedule schedule = Schedule::parse(record.schedule);
      lower(transform.shape, target, schedule);
      return {schedule, !measured ? Source::estimated : distance(record) == 0 ? Source::measured : Source::nearest,
              formatted("{}: {} for {}{}", origin, name_of(record.outcome), record.problem, measured ? " on " + record.device : "")};
    } catch (const InvalidInput& error) {
      settings.warn(formatted("a plan in {} is ignored: {}", origin, error.what()));
    }
  }
  return {Space(transform, target).heuristic(), Source::heuristic, "nothing like it has been tuned for " + target.arch};
}

}  // namespace nttforge
