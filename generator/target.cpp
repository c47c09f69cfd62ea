#include "generator/target.hpp"

#include <charconv>

namespace nttforge {
namespace {

constexpr double plain_cache_share = 0.22;  // of an ordinary last cache; fitted on an H100

Target nvidia(const char* arch, unsigned lds_kib, unsigned threads, unsigned units,
              double gigahertz, double gigabytes_per_second, double cache_megabytes,
              bool hopper_or_later) {
  return {.arch = arch,
          .backend = Backend::cuda,
          .native_form = "ptx",
          .dependent_launch = hopper_or_later,
          .prefetches = hopper_or_later,
          .argument_bytes = 32764,
          .lds_per_block = lds_kib << 10,
          .lds_per_unit = lds_kib << 10,
          .threads_per_unit = threads,
          .blocks_per_unit = threads < 2048 ? 16U : 32U,
          .units = units,
          .gigahertz = gigahertz,
          .gigabytes_per_second = gigabytes_per_second,
          .cache_megabytes = cache_megabytes,
          .kept_megabytes = cache_megabytes * plain_cache_share,
          .waiting_megabytes = cache_megabytes * 0.3,
          .adds_per_clock = 128};
}

// Measured on an RX 7900 XTX: passes run at 680 to 770 GB/s from memory, and at 1,436 GB/s on 64
// MiB that stay in its 96 MB Infinity Cache. Other cards are taken to keep the same share of
// theirs.
constexpr double infinity_cache_share = 0.7;
constexpr double infinity_cache_speedup = 1436.0 / 725;

struct AmdCard {
  unsigned units;
  double gigahertz;
  double gigabytes_per_second;
  unsigned bus_bits;
  double cache_megabytes;
};

Target amd(const char* arch, unsigned covers_from, const AmdCard& card, bool has_infinity_cache) {
  Target target{.arch = arch,
                .backend = Backend::hip,
                .native_form = "amd",
                .covers_from = covers_from,
                .registers_per_thread = 256,
                .units = card.units,
                .gigahertz = card.gigahertz,
                .gigabytes_per_second = card.gigabytes_per_second,
                .bus_bits = card.bus_bits,
                .cache_megabytes = card.cache_megabytes,
                .kept_megabytes = card.cache_megabytes * plain_cache_share,
                .line_bytes = 128};
  if (has_infinity_cache) {
    target.cache_speedup = infinity_cache_speedup;
    target.keep_in_cache(card.cache_megabytes * infinity_cache_share);
  }
  return target;
}

Target rdna(const char* arch, unsigned covers_from, const AmdCard& card) {
  Target target = amd(arch, covers_from, card, true);
  target.wave_sizes = {32, 64};
  target.is_rdna = true;
  target.lds_per_unit = 128 << 10;
  target.registers_per_unit = 4 * 1536 * 32;
  target.adds_per_clock = 128;
  return target;
}

Target cdna(const char* arch, unsigned covers_from, const AmdCard& card, unsigned lds_kib) {
  // From gfx940 on, each of several dies has its own scheduler and cache.
  const bool has_dies = covers_from >= 0x940;
  Target target = amd(arch, covers_from, card, has_dies);
  target.wave_sizes = {64};
  target.legs_may_wait = !has_dies;
  target.lds_per_block = target.lds_per_unit = lds_kib << 10;
  target.registers_per_unit = 4 * 512 * 64;
  target.multiplies_per_clock = has_dies ? 64 : 16;
  return target;
}

/// Oldest first within each vendor. Bandwidths are what a pass reaches, not the data sheet's.
const std::vector<Target>& listed_targets() {
  static const std::vector<Target> targets{
      nvidia("sm_75", 64, 1024, 40, 1.5, 270, 4, false),
      nvidia("sm_80", 163, 2048, 108, 1.41, 1750, 40, false),
      nvidia("sm_86", 99, 1536, 82, 1.7, 820, 6, false),
      nvidia("sm_89", 99, 1536, 128, 2.5, 900, 72, false),
      nvidia("sm_90", 227, 2048, 132, 1.98, 2990, 50, true),
      nvidia("sm_120", 99, 1536, 170, 2.4, 1550, 96, true),
      cdna("gfx90a", 0x900, {104, 1.7, 1350, 4096, 8}, 64),
      cdna("gfx942", 0x940, {304, 2.1, 4200, 8192, 256}, 64),
      cdna("gfx950", 0x950, {256, 2.4, 6300, 8192, 256}, 160),
      rdna("gfx1100", 0x1000, {48, 2.5, 725, 384, 96}),
      rdna("gfx1151", 0x1150, {20, 2.8, 215, 256, 32}),
      rdna("gfx1201", 0x1200, {32, 2.9, 560, 256, 64}),
      {.arch = "host",
       .wave_sizes = {32, 64},
       .prefetches = true,
       .lds_per_unit = 256 << 10,
       .units = 2,
       .gigahertz = 3,
       .gigabytes_per_second = 10,
       .cache_megabytes = 8,
       .kept_megabytes = 8 * plain_cache_share,
       .adds_per_clock = 2,
       .multiplies_per_clock = 1},
  };
  return targets;
}

/// Orders a vendor's architectures by age; empty if `arch` is not the prefix and a number.
std::optional<unsigned> generation(std::string_view arch, std::string_view prefix) {
  if (!arch.starts_with(prefix) || arch.size() < prefix.size() + 2) return std::nullopt;
  unsigned number = 0;
  const auto [end, error] = std::from_chars(arch.begin() + prefix.size(), arch.end(), number, 16);
  if (error != std::errc{} || end != arch.end()) return std::nullopt;
  return number;
}

Target nearest_listed(std::string_view arch) {
  for (const std::string_view prefix : {"sm_", "gfx"}) {
    const auto wanted = generation(arch, prefix);
    if (!wanted) continue;
    const Target* nearest = nullptr;
    for (const Target& target : listed_targets()) {
      const auto listed = generation(target.arch, prefix);
      const unsigned from = target.covers_from != 0 ? target.covers_from : listed.value_or(0);
      if (listed && (nearest == nullptr || from <= *wanted)) nearest = &target;
    }
    Target target = *nearest;
    target.arch = arch;
    target.listed = false;
    const bool is_amd = target.backend == Backend::hip;
    target.lds_per_block = std::min(target.lds_per_block, (is_amd ? 64U : 99U) << 10);
    if (is_amd) {
      // Not every AMD GPU has a second wave size, or starts its blocks in order.
      target.wave_sizes.resize(1);
      target.legs_may_wait = false;
    }
    return target;
  }
  fail("unknown architecture {}: expected a name such as gfx1100, sm_90 or host", quote(arch));
}

}  // namespace

void Target::keep_in_cache(double megabytes) {
  kept_megabytes = megabytes;
  slab_megabytes = megabytes * 0.75;  // the rest is for tables, and for data on its way in and out
}

Target Target::named(std::string_view name) {
  const std::string_view arch = name.substr(0, name.find(':'));
  const auto listed = std::ranges::find(listed_targets(), arch, &Target::arch);
  Target target = listed != listed_targets().end() ? *listed : nearest_listed(arch);
  constexpr std::array features{"sramecc+", "sramecc-", "xnack+", "xnack-"};
  for (const std::string_view feature : split(name.substr(arch.size()), ":")) {
    if (target.backend != Backend::hip || !contains(features, feature))
      fail("unknown feature {} of architecture {}", quote(feature), target.arch);
    target.features += formatted(":{}", feature);
  }
  return target;
}

}  // namespace nttforge
