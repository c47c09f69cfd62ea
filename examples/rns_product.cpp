// Multiplies polynomials modulo X^n + 1 and an RNS basis, laid out [polynomial][limb][n] as in
// SEAL.
#include <cstdio>
#include <nttforge/nttforge.hpp>
#include <random>

namespace {

constexpr unsigned log_n = 10;
constexpr std::size_t n = 1 << log_n;
constexpr std::size_t polynomials = 2;

using Words = std::vector<std::uint64_t>;

Words random_polynomials(const Words& basis, std::mt19937_64& random) {
  Words words(polynomials * basis.size() * n);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] = random() % basis[i / n % basis.size()];
  return words;
}

/// Coefficient k of one limb's product, the schoolbook way.
std::uint64_t coefficient(const std::uint64_t* a, const std::uint64_t* b, std::size_t k,
                          std::uint64_t q) {
  unsigned __int128 sum = 0;
  for (std::size_t i = 0; i < n; ++i) {
    const unsigned __int128 factor = i <= k ? a[i] : q - a[i];  // X^n = -1
    sum = (sum + factor * b[(n + k - i) % n]) % q;
  }
  return std::uint64_t(sum);
}

}  // namespace

int main() try {
  const Words basis = nttforge::ntt_primes(60, 3, log_n);  // those of CoeffModulus::Create
  const nttforge::Context gpu;
  const nttforge::Plan plan = gpu.plan({.moduli = basis,
                                        .log_n = log_n,
                                        .batch = polynomials,
                                        .op = nttforge::Op::multiply,
                                        .convention = nttforge::Convention::seal});

  std::mt19937_64 random(1);
  const Words a = random_polynomials(basis, random);
  const Words b = random_polynomials(basis, random);
  Words product(a.size());
  gpu.queue().execute_host(plan, {.in = a.data(), .in2 = b.data(), .out = product.data()});

  for (std::size_t i = 0; i < product.size(); i += 37) {
    const std::size_t limb = i / n;
    if (product[i] != coefficient(&a[limb * n], &b[limb * n], i % n, basis[limb % basis.size()]))
      throw nttforge::Error("the product is wrong");
  }
  std::printf("multiplied %zu pairs of polynomials on %s\n", polynomials, gpu.arch().c_str());
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
