// Random data almost never meets a carry that occurs once in 2^32 products; edge values do.
#pragma once

#include "runtime/engine.hpp"

namespace nttforge {

/// Values in `range` whose 32-bit limbs are extreme, or that lie beside a multiple of the modulus.
std::vector<Integer> edge_values(const Contract::Range& range, const Integer& modulus);

/// Runs each of the contracts that `kernel` was made from on all pairs of edge values. Returns a
/// description of the first result that breaks its contract.
std::optional<std::string> find_broken_contract(Engine& engine, const Kernel& kernel,
                                                const PrimeField& field,
                                                const std::vector<Contract>& contracts);

}  // namespace nttforge
