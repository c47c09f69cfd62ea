// Kernel sources, and the arguments that they are launched with.
#pragma once

#include <nlohmann/json_fwd.hpp>

#include "generator/arithmetic/arithmetic.hpp"
#include "generator/lowering/pass.hpp"

namespace nttforge {

// Each struct of arguments is defined once, in a template that is plain C++.
#include "templates/arguments/checks.j2"
#include "templates/arguments/pass.j2"
#include "templates/arguments/tables.j2"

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

/// Room for any pass's arguments. A kernel takes only as many limbs or items as it declares, and
/// the entries of its Shift follow those.
union PassList {
  std::array<ArgumentsOfLimb<void>, max_limbs> limbs;
  std::array<ArgumentsOfItem<void, void>, 512> items;
  std::array<std::byte, 16384> bytes;
};
struct alignas(16) PassArguments : ArgumentsOfPass<void, PassList, 1> {};

/// The most that Shape::listed_items may be.
unsigned most_listed_items(const Shape& shape, const Target& target);

/// In PassList::bytes.
u64 shift_entries_offset(const Shape& shape);

Kernel pass_kernel(const Shape& shape, const Target& target, const Pass& pass);

/// The block size of the kernels below.
inline constexpr unsigned utility_threads = 256;

Kernel table_kernel(const WordClass& words, const Target& target);

/// One for each pass.
std::vector<Kernel> pass_kernels(const Shape& shape, const Target& target,
                                 const Schedule& schedule);

Kernel contract_kernel(const WordClass& words, const Target& target,
                       const std::vector<Contract>& contracts, ArithmeticForm form, unsigned wave);

/// What templates/field.j2 is given as `field`.
nlohmann::json field_context(const WordClass& words);

/// Renders `file` with `context` and what every template needs to know of the rest.
Kernel render_kernel(const std::string& file, const std::string& name, nlohmann::json context,
                     const Target& target, const PassSchedule& settings, unsigned lds_bytes = 0);

Kernel compare_kernel(const Target& target);
Kernel hold_kernel(const Target& target);

}  // namespace nttforge
