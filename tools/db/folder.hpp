// A folder of <arch>.db files.
#pragma once

#include <filesystem>

#include "tuning_db/plan_text.hpp"

namespace nttforge {

/// Sorted. None if the folder does not exist.
std::vector<std::filesystem::path> database_files(const std::filesystem::path& folder);

/// Both throw InvalidInput if the file is not named after an architecture.
std::string arch_of(const std::filesystem::path& file);
std::vector<Entry> entries_of(const std::filesystem::path& file, bool with_trials);

}  // namespace nttforge
