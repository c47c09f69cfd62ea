#pragma once

#include "tools/common/request.hpp"

namespace nttforge {

int probe_command(const Request& request, bool requires_gpu);

}  // namespace nttforge
