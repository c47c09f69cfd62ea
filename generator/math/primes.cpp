#include "generator/math/primes.hpp"

#include <nttforge/problem.hpp>
#include <numeric>

#include "generator/math/montgomery.hpp"
#include "generator/memo.hpp"

namespace nttforge {
namespace {

// As Miller-Rabin witnesses these decide every number below 2^64.
constexpr std::array<u64, 12> small_primes{2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37};

u64 power(const Montgomery<1>& ring, u64 base, u64 exponent) {
  return ring.from_form(ring.pow(ring.to_form({base}), exponent))[0];
}

/// Pollard's rho: a proper divisor of a composite with no small prime factor.
u64 find_divisor(u64 composite) {
  for (u64 increment = 1;; ++increment) {
    const auto next = [&](u64 x) { return u64((u128{x} * x + increment) % composite); };
    u64 divisor = 1;
    for (u64 slow = 2, fast = 2; divisor == 1;) {
      slow = next(slow);
      fast = next(next(fast));
      divisor = std::gcd(std::max(slow, fast) - std::min(slow, fast), composite);
    }
    if (divisor != composite) return divisor;
  }
}

std::vector<u64> prime_factors(u64 number) {
  std::vector<u64> factors;
  for (const u64 prime : small_primes) {
    if (number % prime == 0) factors.push_back(prime);
    while (number % prime == 0) number /= prime;
  }
  while (number > 1) {
    u64 factor = number;
    while (!is_prime(factor)) factor = find_divisor(factor);
    factors.push_back(factor);
    number /= factor;
  }
  return factors;
}

}  // namespace

bool is_prime(u64 candidate) {
  if (candidate < 2) return false;
  for (const u64 prime : small_primes) {
    if (candidate % prime == 0) return candidate == prime;
  }
  const Montgomery<1> ring(candidate);
  const int twos = std::countr_zero(candidate - 1);
  return std::ranges::all_of(small_primes, [&](u64 witness) {
    u64 x = power(ring, witness, (candidate - 1) >> twos);
    if (x == 1) return true;
    for (int i = 1; i < twos && x != candidate - 1; ++i) x = u64(u128{x} * x % candidate);
    return x == candidate - 1;
  });
}

u64 smallest_non_residue(u64 prime) {
  const Montgomery<1> ring(prime);
  u64 candidate = 2;
  while (power(ring, candidate, (prime - 1) / 2) == 1) ++candidate;
  return candidate;
}

u64 smallest_generator(u64 prime, u64 from) {
  const Montgomery<1> ring(prime);
  const std::vector<u64> factors = prime_factors(prime - 1);
  for (u64 candidate = from;; ++candidate) {
    const auto in_subgroup = [&](u64 factor) {
      return power(ring, candidate, (prime - 1) / factor) <= 1;
    };
    if (std::ranges::none_of(factors, in_subgroup)) return candidate;
  }
}

namespace {

u64 search_smallest_root(u64 prime, u64 root, unsigned log_order) {
  if (log_order < 2) return root;
  // The roots are the odd powers; the second half of them are the negatives of the first.
  const Montgomery<1> ring(prime);
  constexpr u64 chains = 8;  // independent products overlap in the multiplier
  const auto step = ring.pow(ring.to_form({root}), 2 * chains);
  std::array<Montgomery<1>::Value, chains> odd_powers{};
  for (u64 i = 0; i < chains; ++i) odd_powers[i] = {power(ring, root, 2 * i + 1)};
  u64 smallest = root;
  for (u64 i = 0; i < pow2(log_order - 2); i += chains) {
    for (auto& odd_power : odd_powers) {
      smallest = std::min(smallest, std::min(odd_power[0], prime - odd_power[0]));
      odd_power = ring.mul(odd_power, step);
    }
  }
  return smallest;
}

std::vector<u64> search_ntt_primes(unsigned bits, unsigned count, unsigned log_n) {
  if (bits < 2 || bits > 64) fail("a modulus has 2 to 64 bits, not {}", bits);
  if (count < 1 || count > max_limbs) fail("a basis has 1 to {} limbs, not {}", max_limbs, count);
  std::vector<u64> primes;
  for (u64 multiple = log_n < bits - 1 ? pow2(bits - 1 - log_n) - 1 : 0;
       multiple > 0 && primes.size() < count; --multiple) {
    const u64 candidate = (multiple << (log_n + 1)) + 1;
    if (is_prime(candidate)) primes.push_back(candidate);
  }
  if (primes.size() < count) {
    fail("only {} primes below 2^{} are 1 mod 2n for n = 2^{}, and {} were asked for",
         primes.size(), bits, log_n, count);
  }
  std::ranges::reverse(primes);
  return primes;
}

}  // namespace

// Both take about a millisecond for a basis, and suites and databases name the same few many times.

u64 smallest_root(u64 prime, u64 root, unsigned log_order) {
  static Memo<std::array<u64, 2>, u64> known;
  return known.get({prime, log_order},
                   [&] { return search_smallest_root(prime, root, log_order); });
}

std::vector<u64> ntt_primes(unsigned bits, unsigned count, unsigned log_n) {
  static Memo<std::array<unsigned, 3>, std::vector<u64>> known;
  return known.get({bits, count, log_n}, [&] { return search_ntt_primes(bits, count, log_n); });
}

}  // namespace nttforge
