#pragma once

#include "generator/lowering/tile.hpp"

namespace nttforge {

/// Builds the C++ expression for a sum of weights, each counted if a thread's slot is set.
/// Register slots are left out: they are known when the code is written.
class IndexText {
 public:
  IndexText(const Tile& tile, const Placement& placement) : tile_(tile), placement_(placement) {}

  void add(Slot slot, u64 weight);

  bool empty() const { return terms_.empty(); }

  /// Neighbouring bits whose weights double become one field.
  std::string text(std::string_view joiner = " + ") const;

 private:
  struct Term {
    std::string_view variable;
    unsigned bit;
    u64 weight;
  };

  const Tile& tile_;
  const Placement& placement_;
  std::vector<Term> terms_;
};

/// Whether `slot` is one of the register slots, and set in register `reg`.
bool is_set(Slot slot, const Placement& placement, unsigned reg);

}  // namespace nttforge
