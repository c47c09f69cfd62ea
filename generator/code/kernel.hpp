// Kernel sources, and the arguments that they are launched with.
#pragma once

#include <array>
#include <nlohmann/json_fwd.hpp>

#include "generator/arithmetic/arithmetic.hpp"
#include "generator/lowering/pass.hpp"

namespace nttforge {

struct Kernel {
  std::string name;
  std::string source;
  std::string context;  ///< JSON that renders the source; its "template" names the file.
  unsigned threads = 0;
  unsigned lds_bytes = 0;
  unsigned wave = 0;
  bool cu_mode = false;
  bool awaits_input = false;  ///< It waits for its predecessor itself, so it may be started sooner.
};

/// Kernels may declare fewer limbs than this, and then receive only those.
struct PassArguments {
  struct Limb {
    u64 modulus;
    const void* tables;
  };

  struct Data {
    void* at;
    u64 stride;
  };

  /// Block b runs leg i on the tile first_tile + b - delay[i], if that is one of the `tiles`.
  struct Chain {
    void* counters;  ///< One for each chunk, and zero. Slabs need none.
    u32 first_tile;
    u32 tiles;
    u32 chunk_tiles;
    std::array<u32, 2> delay;
  };

  Data in;
  Data in2;
  Data via;
  Data out;
  u32 batch;
  u32 limb_count;
  u32 limb_tiles;
  Chain chain;
  std::array<Limb, max_limbs> limbs;
};

Kernel pass_kernel(const Shape& shape, const Target& target, const Pass& pass);

/// The block size of the kernels below.
inline constexpr unsigned utility_threads = 256;

/// One thread for each entry, and one row of blocks for each limb.
struct TableArguments {
  void* table;
  const void* moduli;
  const void* seeds;
  u64 limb_entries;  ///< From one limb's table to the next one's.
  u32 bits;
  u32 first_piece_bit;
  u32 first_power;
  std::array<u32, max_log_size> powers;  ///< What each index bit adds to j.
};

Kernel table_kernel(const WordClass& words, const Target& target);

/// The kernel of each pass, then the one that fills their tables.
std::vector<Kernel> plan_kernels(const Shape& shape, const Target& target,
                                 const Schedule& schedule);

/// One thread for each pair of operands. Values lie in the low bytes of 32-byte cells.
struct ContractArguments {
  const void* a;
  const void* b;
  void* results;
  u64 modulus;
  u32 a_count;
  u32 b_count;
  u32 contract;
};

Kernel contract_kernel(const WordClass& words, const Target& target,
                       const std::vector<Contract>& contracts, ArithmeticForm form, unsigned wave);

/// Any grid. Sets *differs if the two buffers of 32-bit words do.
struct CompareArguments {
  const void* actual;
  const void* expected;
  void* differs;
  u64 words;
  u64 threads;
};

Kernel compare_kernel(const Target& target);

/// Renders `file` with `context` and what every template needs to know of the rest.
Kernel render_kernel(const std::string& file, const std::string& name, nlohmann::json context,
                     const WordClass& words, const Target& target, const PassSchedule& settings,
                     unsigned lds_bytes);

}  // namespace nttforge
