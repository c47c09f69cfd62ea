// The subcommands that are too small for a folder. Each returns its exit status, or throws.
#pragma once

#include "tools/common/request.hpp"

namespace nttforge {

struct RunOptions {
  std::vector<std::string> inputs;
  std::string output;
  std::string format = "text";
};
int run_command(const Request& request, const RunOptions& options);

int verify_command(const Request& request);

struct EmitOptions {
  std::string what = "source";
  std::string folder;
};
int emit_command(const Request& request, const EmitOptions& options);

int devices_command();

}  // namespace nttforge
