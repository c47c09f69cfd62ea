// Primes below 2^64 and their roots of unity.
#pragma once

#include "generator/support.hpp"

namespace nttforge {

bool is_prime(u64 candidate);

u64 smallest_non_residue(u64 prime);

/// The smallest generator of the multiplicative group that is at least `from`.
u64 smallest_generator(u64 prime, u64 from);

/// The smallest root with the same order, 2^log_order, as `root`.
u64 smallest_root(u64 prime, u64 root, unsigned log_order);

}  // namespace nttforge
