// `nttforge db`. Each command covers every database in the folder, or the one that --arch names.
#pragma once

#include "tools/common/request.hpp"
#include "tuning_db/plan_text.hpp"

namespace nttforge {

struct DbOptions {
  std::vector<std::string> inputs;
  std::string output;
  bool trials = false;
  unsigned keep = 20;
};

int db_list(const Request& request, const DbOptions& options);
int db_export(const Request& request, const DbOptions& options);
int db_import(const Request& request, const DbOptions& options);
int db_merge(const Request& request, const DbOptions& options);
int db_check(const Request& request, const DbOptions& options);
int db_prune(const Request& request, const DbOptions& options);
int db_pack(const Request& request, const DbOptions& options);

/// Throws InvalidInput unless the entry's flags, key and schedule agree with each other.
void check_entry(const Entry& entry);

}  // namespace nttforge
