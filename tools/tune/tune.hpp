// `nttforge tune`.
#pragma once

#include "tools/common/request.hpp"

namespace nttforge {

struct TuneOptions {
  std::string budget;
  std::string timeout = "60s";
  std::string shard = "0/1";
  std::vector<std::string> only;
  bool exhaustive = false;
  bool verbose = false;
  unsigned jobs = 0;
  unsigned min_trials = 0;
  bool require_device = false;
};
int tune_command(const Request& request, const TuneOptions& options);

}  // namespace nttforge
