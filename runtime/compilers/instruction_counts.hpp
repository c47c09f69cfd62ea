#pragma once

#include "generator/names.hpp"

namespace nttforge {

/// `alu` is the rest of the vector arithmetic. `scalar` is AMD's SALU and SMEM, or NVIDIA's uniform
/// datapath. `other` is mostly branches, barriers and waits.
enum class InstructionKind { multiply, alu, scalar, lds, memory, other };
constexpr auto spellings(InstructionKind) {
  return std::array{"multiply", "alu", "scalar", "lds", "memory", "other"};
}

/// What one wave issues in one run of a kernel.
struct InstructionCounts {
  unsigned total = 0;
  std::array<unsigned, spellings(InstructionKind{}).size()> by_kind{};  ///< All 0 if unknown.

  void add(InstructionKind kind) {
    ++total;
    ++by_kind.at(std::size_t(kind));
  }

  bool has_mix() const { return by_kind != decltype(by_kind){}; }
};

}  // namespace nttforge
