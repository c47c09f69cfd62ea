#pragma once

#include "tools/cli/commands.hpp"

namespace nttforge {

int probe_command(const Request& request);

}  // namespace nttforge
