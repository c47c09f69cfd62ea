#pragma once

#include "tools/common/request.hpp"

namespace nttforge {

int probe_command(const Request& request);

}  // namespace nttforge
