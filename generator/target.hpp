#pragma once

#include <memory>

#include "generator/costs.hpp"
#include "generator/names.hpp"

namespace nttforge {

class Templates;

enum class Backend { hip, cuda, host };
constexpr auto spellings(Backend) { return std::array{"hip", "cuda", "host"}; }

/// What the generator knows of an architecture. A new GPU is a new row in target.cpp.
struct Target {
  std::string arch;        ///< "gfx90a": names the tuning database.
  std::string features{};  ///< ":sramecc+:xnack-": matters to the compiler alone.
  bool listed = true;      ///< If not, the facts are those of the nearest listed architecture.
  Backend backend = Backend::host;

  unsigned driver_major = 0;  ///< Of the CUDA or HIP that will load the code; 0 if not known.
  std::shared_ptr<const Templates> custom_templates{};  ///< Null for the stock ones.

  // The instruction set.
  std::string native_form = "portable";  ///< The folder of templates/field that `native` takes.
  unsigned covers_from = 0;  ///< The oldest generation that this row stands for, if not its own.

  // Limits. "Unit" is what runs a block: an SM, a CDNA compute unit or an RDNA work-group
  // processor.
  std::vector<unsigned> wave_sizes{32};  ///< The usual one first.
  bool is_rdna = false;                  ///< Its unit is a pair of compute units.
  bool dependent_launch = false;         ///< A kernel can start while its predecessor drains.
  bool prefetches = false;  ///< One instruction brings a whole run of memory into the cache.
  bool legs_may_wait =
      true;  ///< Blocks start in order and share one cache, so they can wait for others.
  unsigned argument_bytes = 4096;  ///< The most that a launch takes.
  unsigned lds_per_block = 64 << 10;
  unsigned lds_per_unit = 64 << 10;
  unsigned lds_banks = 32;
  unsigned registers_per_unit = 64 << 10;
  unsigned registers_per_thread = 255;
  unsigned threads_per_unit = 2048;
  unsigned blocks_per_unit = 32;

  // Speeds of the family's best-known card, for the cost model.
  unsigned units = 1;
  double gigahertz = 1;
  double gigabytes_per_second = 1;
  unsigned bus_bits = 0;  ///< AMD: the width of its memory.
  double cache_megabytes = 1;
  double cache_speedup = 1.8;    ///< Its bandwidth over the memory's.
  double kept_megabytes = 0;     ///< What the cache keeps from one pass to the next.
  double waiting_megabytes = 0;  ///< The same between legs that wait; 0 if that is not known.
  double slab_megabytes = 0;     ///< The largest slab that stays there; 0 if none is known to pay.
  unsigned line_bytes = 32;      ///< The least that memory moves; a shorter run wastes the rest.
  double adds_per_clock = 64;    ///< 32-bit integer instructions, per unit.
  double multiplies_per_clock = 32;  ///< 32 x 32 -> 64 bits.
  Costs costs{};

  /// The size that a schedule's `wave` stands for.
  unsigned wave_size(unsigned setting) const { return setting != 0 ? setting : wave_sizes.front(); }

  unsigned most_registers(unsigned threads) const {
    return std::min(registers_per_thread, registers_per_unit / threads);
  }

  /// How many blocks fit on a unit at once.
  unsigned resident_blocks(unsigned threads, unsigned registers, unsigned lds_bytes = 0) const {
    return std::min({registers_per_unit / (registers * threads), threads_per_unit / threads,
                     lds_per_unit / std::max(lds_bytes, 1U), blocks_per_unit});
  }

  /// For a last cache that keeps this much of a pass's data.
  void keep_in_cache(double megabytes);

  /// Throws InvalidInput for a name that belongs to no family.
  static Target named(std::string_view name);
};

}  // namespace nttforge
