#include "tools/db/db.hpp"

#include "runtime/digest.hpp"
#include "runtime/engine.hpp"
#include "runtime/system/output_file.hpp"
#include "tools/common/staleness.hpp"
#include "tools/db/entry_checker.hpp"
#include "tools/db/folder.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

namespace fs = std::filesystem;
using Access = TuningDb::Access;

/// Nothing is stored unless every entry is sound.
int absorb(const Request& request, const std::vector<Entry>& entries) {
  std::map<std::string, std::vector<const Entry*>> by_arch;
  EntryChecker checker;
  for (const Entry& entry : entries) {
    if (!is_wanted(request, entry.arch)) continue;
    checker.check(entry);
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
    EntryChecker checker;
    for (const Entry& entry : entries_of(file, true)) attempt([&] { checker.check(entry); });
    for (const std::string& key : database.source_digests()) {
      const PackedCode code = database.code(key).value();
      if (digest(code.bytes) != code.code_digest)
        faults.push_back(formatted("the code {} is damaged", quote(key)));
    }
  });
  return faults;
}

}  // namespace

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
                 engine && Staleness(*engine).is_stale(winner) ? ", due for a retune" : "",
                 winner.schedule);
    }
  };
  const std::vector<fs::path> files = files_in_use(request);
  for (const fs::path& file : files)
    list(file.string(), file.stem(), TuningDb(file, Access::read).winners());
  if (files.empty()) report("{} holds no tuned plans", folder_of(request).string());
  if (request.context.arch.empty() || !request.context.shipped_plans) return 0;
  const std::string arch = Target::named(request.context.arch).arch;
  list("shipped for " + arch, arch, shipped_winners(arch));
  return 0;
}

int db_export(const Request& request, const DbOptions& options) {
  OutputFile output(options.output.empty() ? "-" : options.output);
  std::vector<Entry> entries;
  for (const fs::path& file : files_in_use(request))
    append(entries, entries_of(file, options.trials));
  if (entries.empty()) fail<Error>("{} holds no plans to export", folder_of(request).string());
  output.write(plan_text(std::move(entries)));
  output.commit();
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
    if (!fs::is_directory(source)) {
      append(entries, entries_of(source, true, request.context.arch));
      continue;
    }
    for (const fs::path& file : database_files(source)) {
      try {
        append(entries, entries_of(file, true));
      } catch (const InvalidInput& unknown_arch) {
        report("{}; it is left out", unknown_arch.what());
      }
    }
  }
  return absorb(request, entries);
}

int db_check(const Request& request, const DbOptions& /*options*/) {
  const std::vector<fs::path> files = named_files(request);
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

}  // namespace nttforge
