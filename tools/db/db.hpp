// `nttforge db`. Each command covers every database in the folder, or the one that --arch names.
#pragma once

#include "runtime/engine.hpp"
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

/// Null if the architecture's compiler is not here, so that nothing can be called stale.
std::unique_ptr<Engine> engine_with_compiler(const Request& request, const std::string& arch);

}  // namespace nttforge
