#pragma once

#include "tools/common/request.hpp"

namespace nttforge {

struct ExplainOptions {
  bool json = false;
  std::string against;  ///< A second schedule, to show beside the chosen one.
};
int explain_command(const Request& request, const ExplainOptions& options);

}  // namespace nttforge
