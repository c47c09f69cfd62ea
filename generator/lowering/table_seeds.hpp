#pragma once

#include "generator/lowering/twists.hpp"
#include "generator/math/prime_field.hpp"

namespace nttforge {

/// Works out, for one coset of one limb, the few values from which templates/tables.j2 fills a
/// table.
class TableSeeds {
 public:
  TableSeeds(const Transform& transform, unsigned limb, u64 coset);

  /// The scale, theta at index 0, and the factor of each index bit: in Montgomery form.
  std::vector<Integer> of(const Table& table) const;

 private:
  /// Element i of each list is its base to the power 2^i.
  struct Squares {
    std::vector<Integer> root;
    std::vector<Integer> shift;
  };

  PrimeField field_;
  unsigned log_blowup_;
  Integer one_;
  Integer scale_;
  Squares forward_;
  Squares inverse_;
};

}  // namespace nttforge
