#include <set>

#include "tools/db/db.hpp"
#include "tools/db/folder.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

/// Times compare only within one toolchain, so the current one's trials come first, then those of
/// each other one, the latest used first. `current` is empty if it is not known.
void sort_by_worth(std::vector<Record>& trials, const std::string& current) {
  std::map<std::string, std::string> last_used;
  for (const Record& trial : trials) {
    std::string& date = last_used[trial.toolchain];
    date = std::max(date, trial.date);
  }
  const auto freshness = [&](const Record& trial) {
    const bool is_current = !current.empty() && trial.toolchain.starts_with(current);
    return std::tuple<bool, const std::string&, const std::string&>{
        is_current, last_used.at(trial.toolchain), trial.toolchain};
  };
  std::ranges::sort(trials, [&](const Record& a, const Record& b) {
    return a.toolchain == b.toolchain ? a.milliseconds < b.milliseconds
                                      : freshness(a) > freshness(b);
  });
}

}  // namespace

int db_prune(const Request& request, const DbOptions& options) {
  for (const std::filesystem::path& file : files_in_use(request)) {
    const std::unique_ptr<Engine> engine = engine_with_compiler(request, file.stem());
    TuningDb database(file, TuningDb::Access::write);
    std::vector<Record> trials = database.trials();
    sort_by_worth(trials, engine ? engine->toolchain() : "");
    std::map<std::pair<std::string, std::string>, unsigned> kept;
    std::set<Record> slow;
    for (Record& trial : trials) {
      if (trial.has_time() && ++kept[{trial.problem, trial.device}] > options.keep)
        slow.insert(std::move(trial));
    }
    print_line("{}: deleted {} trials", file.string(),
               database.prune_trials([&](const Record& trial) { return !slow.contains(trial); }));
  }
  return 0;
}

}  // namespace nttforge
