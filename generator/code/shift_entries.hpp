#pragma once

#include "generator/lowering/operations.hpp"
#include "generator/math/montgomery.hpp"

namespace nttforge {

/// Works out the powers of a call's shift that a kernel takes as arguments. It allocates nothing.
class ShiftEntries {
 public:
  ShiftEntries(const Shape& shape, const Integer& modulus);

  /// Writes `register_powers` and `window_powers` of templates/pass.j2. The shift is reduced.
  void write(const Shift& operation, const Integer& shift, std::byte* to) const;

 private:
  WordClass words_;
  bool inverts_;
  Integer modulus_;
  std::variant<Montgomery<1>, Montgomery<4>> ring_;
};

}  // namespace nttforge
