#include "generator/search/queueing.hpp"

#include <cmath>
#include <numeric>

namespace nttforge {
namespace {

constexpr double unit_bytes_per_clock = 56;  // between one unit and the cache
constexpr double lds_bytes_per_clock = 128;

/// Blocks per cycle when `blocks` of them circulate among shared stations: mean value analysis.
double throughput(unsigned blocks, const Service& service, double delay) {
  Service queued{};
  double rate = 0;
  for (unsigned count = 1; count <= blocks; ++count) {
    double round_trip = delay;
    for (std::size_t i = 0; i < service.size(); ++i) round_trip += service[i] * (1 + queued[i]);
    rate = count / round_trip;
    for (std::size_t i = 0; i < service.size(); ++i)
      queued[i] = rate * service[i] * (1 + queued[i]);
  }
  return rate;
}

}  // namespace

Service service_of(const Target& target, double busy_units, double memory_bytes, double cache_bytes,
                   double arithmetic_cycles, double lds_bytes) {
  const double bytes_per_clock = target.gigabytes_per_second / target.gigahertz / busy_units;
  const double cache_per_clock =
      std::min(target.cache_speedup * bytes_per_clock, unit_bytes_per_clock);
  return {memory_bytes / bytes_per_clock, cache_bytes / cache_per_clock, arithmetic_cycles,
          lds_bytes / lds_bytes_per_clock};
}

double cycles_per_block(const Costs& costs, const Service& service, double waiting, double together,
                        double least) {
  const double ideal =
      std::max({std::ranges::max(service), least,
                std::accumulate(service.begin(), service.end(), waiting) / together});
  return std::lerp(ideal, 1 / throughput(unsigned(together), service, waiting),
                   costs.queueing_share);
}

}  // namespace nttforge
