#include "tools/db/folder.hpp"

#include "generator/target.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {

namespace fs = std::filesystem;

std::string arch_of(const fs::path& file) {
  try {
    return Target::named(file.stem().string()).arch;
  } catch (const InvalidInput&) {
    fail("{} is not named after an architecture, as gfx1100.db is", file.string());
  }
}

std::vector<fs::path> database_files(const fs::path& folder) {
  std::vector<fs::path> files;
  if (!fs::exists(folder)) return files;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == ".db") files.push_back(file);
  }
  std::ranges::sort(files);
  return files;
}

std::vector<Entry> entries_of(const fs::path& file, bool with_trials) {
  const std::string arch = arch_of(file);
  const TuningDb database(file, TuningDb::Access::read);
  std::vector<Entry> entries;
  for (Record& winner : database.winners()) entries.push_back({arch, false, std::move(winner)});
  if (with_trials) {
    for (Record& trial : database.trials()) entries.push_back({arch, true, std::move(trial)});
  }
  return entries;
}

}  // namespace nttforge
