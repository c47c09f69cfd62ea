#pragma once

#include <variant>

#include "generator/lowering/shift.hpp"
#include "generator/math/montgomery.hpp"

namespace nttforge {

/// Works out the powers of a call's shift that a kernel takes as arguments.
class ShiftEntries {
 public:
  ShiftEntries(const Transform& transform, const Shift& operation);

  /// Writes `register_powers` and `window_powers` of templates/pass.j2, and allocates nothing. The
  /// shift is reduced.
  void write(const Integer& shift, std::byte* to) const;

 private:
  template <std::size_t N>
  void write_with(const Montgomery<N>& ring, const Integer& shift, std::byte* to) const;

  Shift operation_;
  WordClass words_;
  bool inverts_;
  Integer modulus_;
  std::variant<Montgomery<1>, Montgomery<4>> ring_;
  Integer word_factor_;                    ///< Montgomery's, for the kernel's size of word.
  std::vector<Integer> register_factors_;  ///< What each register's power is multiplied by.
};

}  // namespace nttforge
