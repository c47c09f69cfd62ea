// The spelling of each enumerator in flags, schedules and databases.
#pragma once

#include <nttforge/problem.hpp>

#include "generator/support.hpp"

namespace nttforge {

// Each list follows the order of its enumeration.
#define NTTFORGE_SPELLING(name, c_name, spelling, ...) spelling,
constexpr auto spellings(Field) { return std::array{NTTFORGE_FIELDS(NTTFORGE_SPELLING)}; }
constexpr auto spellings(Op) {
  return std::array{"forward", "inverse", "lde", "multiply", "reorder"};
}
constexpr auto spellings(Ring) { return std::array{"cyclic", "negacyclic"}; }
constexpr auto spellings(Order) { return std::array{"nn", "nr", "rn", "rr"}; }
constexpr auto spellings(LdeFrom) { return std::array{"coefficients", "evaluations"}; }
constexpr auto spellings(ShiftFrom) { return std::array{"plan", "call"}; }
constexpr auto spellings(In2Batch) { return std::array{"own", "shared"}; }
constexpr auto spellings(Layout) { return std::array{"contiguous", "interleaved"}; }
constexpr auto spellings(Form) { return std::array{"plain", "montgomery"}; }
constexpr auto spellings(Convention) {
  return std::array{"plonky3", "plonky2", "winterfell", "risc0",  "arkworks",
                    "gnark",   "seal",    "openfhe",    "lattigo"};
}

template <class Enum>
std::string name_of(Enum value) {
  return spellings(value).at(static_cast<std::size_t>(value));
}

template <class Enum>
std::vector<Enum> values_of() {
  std::vector<Enum> values;
  for (std::size_t i = 0; i < spellings(Enum{}).size(); ++i) values.push_back(Enum(i));
  return values;
}

/// `what` names the setting in the message for an unknown spelling.
template <class Enum>
Enum parse_name(std::string_view text, std::string_view what) {
  const auto names = spellings(Enum{});
  if (const auto index = index_of(names, text)) return Enum(*index);
  fail("{} is {}; it must be one of {}", what, quote(text), fmt::join(names, ", "));
}

}  // namespace nttforge
