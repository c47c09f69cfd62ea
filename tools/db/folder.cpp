#include "tools/db/folder.hpp"

#include "generator/target.hpp"
#include "runtime/settings.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {

namespace fs = std::filesystem;

fs::path folder_of(const Request& request) {
  fs::path folder = Settings::of(request.context).database;
  if (folder.empty())
    fail<Error>("there is no database folder: pass --db, or set NTTFORGE_DB or HOME");
  return folder;
}

bool is_wanted(const Request& request, const std::string& arch) {
  return request.context.arch.empty() || Target::named(request.context.arch).arch == arch;
}

std::vector<fs::path> database_files(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::exists(folder)) return files;
  if (!fs::is_directory(folder))
    fail("{} is a file; give the folder that holds <arch>.db", folder.string());
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == ".db") files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> named_files(const Request& request) {
  std::vector<fs::path> files;
  for (const fs::path& file : database_files(folder_of(request))) {
    try {
      Target::named(file.stem().string());
    } catch (const InvalidInput&) {
      report("{} is left out: it is not named after an architecture", file.string());
      continue;
    }
    if (is_wanted(request, file.stem())) files.push_back(file);
  }
  return files;
}

std::vector<fs::path> files_in_use(const Request& request) {
  std::vector<fs::path> files = named_files(request);
  std::erase_if(files, [](const fs::path& file) {
    const bool is_misnamed = TuningDb(file, TuningDb::Access::read_any_name).arch() != file.stem();
    if (is_misnamed) report("{} is left out: it holds another architecture's plans", file.string());
    return is_misnamed;
  });
  return files;
}

std::vector<Entry> entries_of(const fs::path& file, bool with_trials,
                              const std::string& assumed_arch) {
  const TuningDb database(file, TuningDb::Access::read_any_name);
  if (database.arch().empty() && assumed_arch.empty())
    fail("{} does not say which architecture it is for: merge it with --arch", file.string());
  const std::string arch =
      database.arch().empty() ? Target::named(assumed_arch).arch : database.arch();
  std::vector<Entry> entries;
  for (Record& winner : database.winners()) entries.push_back({arch, false, std::move(winner)});
  if (with_trials) {
    for (Record& trial : database.trials()) entries.push_back({arch, true, std::move(trial)});
  }
  return entries;
}

}  // namespace nttforge
