// The addresses at which a thread reaches its elements, as the pass templates take them.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "generator/lowering/pass.hpp"

namespace nttforge {

/// `buffer` is a member of the kernel's arguments, and `pointer` the variable for its start.
nlohmann::json memory_access(const Shape& shape, const Tile& tile, const std::string& buffer,
                             std::string_view pointer, const AddressMap& map,
                             const Placement& placement);

/// The input of the block `distance` later, which is one run for each of its lines.
nlohmann::json prefetch_access(const Shape& shape, const Leg& leg, unsigned distance);

/// `base` is the variable for the thread's own part of the index.
nlohmann::json lds_access(const Leg& leg, LdsStyle style, const std::string& base,
                          const Placement& placement);

}  // namespace nttforge
