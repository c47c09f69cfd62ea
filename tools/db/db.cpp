#include "tools/db/db.hpp"

#include <set>

#include "runtime/digest.hpp"
#include "runtime/engine.hpp"
#include "runtime/system/files.hpp"
#include "tools/db/folder.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

namespace fs = std::filesystem;
using Access = TuningDb::Access;

fs::path folder_of(const Request& request) {
  fs::path folder = Settings::of(request.context).database;
  if (folder.empty())
    fail<Error>("there is no database folder: pass --db, or set NTTFORGE_DB or HOME");
  return folder;
}

bool is_wanted(const Request& request, const std::string& arch) {
  return request.context.arch.empty() || Target::named(request.context.arch).arch == arch;
}

std::vector<fs::path> databases_in(const Request& request, const fs::path& folder) {
  std::vector<fs::path> files = database_files(folder);
  std::erase_if(files, [&](const fs::path& file) { return !is_wanted(request, file.stem()); });
  return files;
}

std::vector<Entry> own_entries(const Request& request, bool with_trials) {
  std::vector<Entry> entries;
  for (const fs::path& file : databases_in(request, folder_of(request)))
    append(entries, entries_of(file, with_trials));
  return entries;
}

/// Nothing is stored unless every entry is sound.
int absorb(const Request& request, const std::vector<Entry>& entries) {
  std::map<std::string, std::vector<const Entry*>> by_arch;
  for (const Entry& entry : entries) {
    if (!is_wanted(request, entry.arch)) continue;
    check_entry(entry);
    by_arch[entry.arch].push_back(&entry);
  }
  if (by_arch.empty()) fail("there are no records to take");
  for (const auto& [arch, listed] : by_arch) {
    const std::vector<const Entry*>& own = listed;
    const fs::path file = TuningDb::file_in(folder_of(request), arch);
    TuningDb database(file, Access::write);
    std::size_t trials = 0;
    std::size_t taken = 0;
    database.atomically([&] {
      for (const Entry* entry : own) {
        if (entry->is_trial) database.add_trial(entry->record);
        trials += entry->is_trial ? 1 : 0;
        taken += !entry->is_trial && database.offer_winner(entry->record) ? 1 : 0;
      }
    });
    print_line("{}: took {} of {} winners, and {} trials", file.string(), taken,
               own.size() - trials, trials);
  }
  return 0;
}

std::vector<std::string> faults_of(const fs::path& file) {
  std::vector<std::string> faults;
  const auto attempt = [&](const std::function<void()>& check) {
    try {
      check();
    } catch (const Error& error) {
      faults.emplace_back(error.what());
    }
  };
  attempt([&] {
    const TuningDb database(file, Access::read);
    database.check_integrity();
    for (const Entry& entry : entries_of(file, true)) attempt([&] { check_entry(entry); });
    for (const std::string& key : database.source_digests()) {
      const PackedCode code = database.code(key).value();
      if (digest(code.bytes) != code.code_digest)
        faults.push_back(formatted("the code {} is damaged", quote(key)));
    }
  });
  return faults;
}

/// Null if the architecture's compiler is not here, so that nothing can be called outdated.
std::unique_ptr<Engine> engine_with_compiler(const Request& request, const std::string& arch) {
  ContextOptions options = request.context;
  options.arch = arch;
  try {
    auto engine = std::make_unique<Engine>(options, Engine::DeviceUse::if_present);
    engine->toolchain();
    return engine;
  } catch (const Error&) {
    return nullptr;
  }
}

}  // namespace

void check_entry(const Entry& entry) {
  const Record& record = entry.record;
  try {
    const Transform transform = workload_of(record.problem).transform;
    if (transform.shape.key() != record.shape || transform.batch_bucket() != record.bucket)
      fail("its shape or bucket is another problem's");
    if (!entry.is_trial && !record.has_time()) fail("a winner must be measured or estimated");
    lower(transform.shape, Target::named(entry.arch), Schedule::parse(record.schedule));
  } catch (const InvalidInput& error) {
    fail("the {} record for {}: {}", entry.arch, quote(record.problem), error.what());
  }
}

int db_list(const Request& request, const DbOptions& /*options*/) {
  const auto list = [&](const std::string& title, const std::string& arch,
                        std::vector<Record> winners) {
    const std::unique_ptr<Engine> engine = engine_with_compiler(request, arch);
    std::sort(winners.begin(), winners.end());
    print_line("{}: {} plans", title, winners.size());
    for (const Record& winner : winners) {
      print_line("  {}\n    {:.4g} ms {}{}{}{}\n    {}", winner.problem, winner.milliseconds,
                 name_of(winner.outcome), winner.device.empty() ? "" : " on " + winner.device,
                 winner.is_noisy() ? ", noisy" : "",
                 engine && engine->is_outdated(winner.toolchain) ? ", due for a retune" : "",
                 winner.schedule);
    }
  };
  const std::vector<fs::path> files = databases_in(request, folder_of(request));
  for (const fs::path& file : files)
    list(file.string(), arch_of(file), TuningDb(file, Access::read).winners());
  if (files.empty()) report("{} holds no tuned plans", folder_of(request).string());
  if (request.context.arch.empty() || !request.context.shipped_plans) return 0;
  const std::string arch = Target::named(request.context.arch).arch;
  list("shipped for " + arch, arch, shipped_winners(arch));
  return 0;
}

int db_export(const Request& request, const DbOptions& options) {
  write_file(options.output.empty() ? "-" : options.output,
             plan_text(own_entries(request, options.trials)));
  return 0;
}

int db_import(const Request& request, const DbOptions& options) {
  std::vector<Entry> entries;
  for (const std::string& path : options.inputs) {
    const std::string text = read_text(path);
    if (text.starts_with("SQLite format")) fail("{} is a database: use `db merge` for it", path);
    try {
      append(entries, parse_plan_text(text));
    } catch (const InvalidInput& error) {
      fail("{}, {}", path, error.what());
    }
  }
  return absorb(request, entries);
}

int db_merge(const Request& request, const DbOptions& options) {
  std::vector<Entry> entries;
  for (const fs::path source : options.inputs) {
    if (!fs::exists(source)) fail("{} does not exist", source.string());
    for (const fs::path& file :
         fs::is_directory(source) ? databases_in(request, source) : std::vector{source}) {
      append(entries, entries_of(file, true));
    }
  }
  return absorb(request, entries);
}

int db_check(const Request& request, const DbOptions& /*options*/) {
  const std::vector<fs::path> files = databases_in(request, folder_of(request));
  if (files.empty()) fail<Error>("{} holds no database", folder_of(request).string());
  bool sound = true;
  for (const fs::path& file : files) {
    const std::vector<std::string> faults = faults_of(file);
    print_line("{}: {}", file.string(),
               faults.empty() ? "ok" : formatted("{}", fmt::join(faults, "\n  ")));
    sound = sound && faults.empty();
  }
  return sound ? 0 : 1;
}

int db_prune(const Request& request, const DbOptions& options) {
  for (const fs::path& file : databases_in(request, folder_of(request))) {
    TuningDb database(file, Access::write);
    const auto problem_of = [](const Record& trial) {
      return std::tuple{trial.shape, trial.bucket, trial.device};
    };
    std::vector<Record> trials = database.trials();
    sort_by(trials, [](const Record& trial) { return trial.milliseconds; });
    std::map<std::tuple<std::string, unsigned, std::string>, unsigned> kept;
    std::set<Record> slow;
    for (const Record& trial : trials) {
      if (trial.has_time() && ++kept[problem_of(trial)] > options.keep) slow.insert(trial);
    }
    print_line("{}: deleted {} trials", file.string(),
               database.prune_trials([&](const Record& trial) { return !slow.contains(trial); }));
  }
  return 0;
}

}  // namespace nttforge
