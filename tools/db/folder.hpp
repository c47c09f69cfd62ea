// A folder of <arch>.db files.
#pragma once

#include <filesystem>

#include "tools/common/request.hpp"
#include "tuning_db/plan_text.hpp"

namespace nttforge {

/// Throws Error if nothing names one.
std::filesystem::path folder_of(const Request& request);

/// Whether the request names this architecture, or none.
bool is_wanted(const Request& request, const std::string& arch);

/// Every .db file, sorted. None if the folder does not exist.
std::vector<std::filesystem::path> database_files(const std::filesystem::path& folder);

/// Those of the request's folder that are named after an architecture that it wants. Files of other
/// names, such as backups, get a message.
std::vector<std::filesystem::path> named_files(const Request& request);

/// Those of them that hold that architecture's plans, and so are the ones that the loader reads.
std::vector<std::filesystem::path> files_in_use(const Request& request);

/// Of a file with any name. Throws InvalidInput if neither it nor `assumed_arch` says whose they
/// are.
std::vector<Entry> entries_of(const std::filesystem::path& file, bool with_trials,
                              const std::string& assumed_arch = {});

}  // namespace nttforge
