// The parts of a template's context that say where elements lie.
#pragma once

#include <nlohmann/json.hpp>

#include "generator/lowering/pass.hpp"

namespace nttforge {

/// From the highest bit down: {9, 4, 5, 6, 7, first_strand_slot} is "s0 7..4 9".
std::string slot_list(std::span<const Slot> slots);
std::string slot_set(Slots slots);  ///< "slots 7..4", in falling order.

/// For templates/pass/sum.j2: the part of a number that differs between threads.
nlohmann::json sum_context(const Placement& placement, const Weights& weights, char joiner = '+');

nlohmann::json access_context(const MemoryAccess& access, const Tile& tile);
nlohmann::json lds_context(const LdsLayout& lds, const Placement& placement);
nlohmann::json table_context(const Table& table, const Placement& placement);

/// Which strand a thread works on, and a row for each phase's placement.
nlohmann::json tile_context(const Tile& tile);

}  // namespace nttforge
