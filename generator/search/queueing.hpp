// How blocks share a unit's resources. This part of the cost model knows nothing of transforms.
#pragma once

#include "generator/target.hpp"

namespace nttforge {

/// What the blocks of a pass compete for. `lds` includes the first cache, which shares its port.
enum class Resource { memory, cache, arithmetic, lds };
constexpr auto spellings(Resource) { return std::array{"memory", "cache", "arithmetic", "lds"}; }

/// The cycles that one block keeps each of a unit's resources busy, by Resource.
using Service = std::array<double, spellings(Resource{}).size()>;

/// For a block that moves so many bytes' worth to memory, the cache and LDS, while `busy_units`
/// share the first two.
Service service_of(const Target& target, double busy_units, double memory_bytes, double cache_bytes,
                   double arithmetic_cycles, double lds_bytes);

/// The cycles from one block's end to the next one's, with so many running `together`. Each also
/// spends `waiting` cycles with nothing busy on its behalf.
double cycles_per_block(const Costs& costs, const Service& service, double waiting, double together,
                        double least = 0);

}  // namespace nttforge
