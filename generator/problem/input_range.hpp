#pragma once

#include "generator/problem/transform.hpp"

namespace nttforge {

/// The largest value that an input may hold.
Integer largest_input(const Shape& shape, const Integer& modulus);

/// Checks the values of a buffer against the bound of the limb that each belongs to.
class InputRange {
 public:
  /// `limbs` are those that the buffer holds.
  InputRange(const Shape& shape, const Strided& layout, const std::vector<Limb>& limbs);

  /// `index` counts padding too, which may hold any word. Throws InvalidInput.
  void check(u64 index, const Integer& value) const;

  /// A whole buffer in host memory, on every core. The message starts with `name` and the position.
  void check_all(const void* words, std::string_view name) const;

 private:
  /// Elements with one bound.
  struct Run {
    u64 end;
    const Integer* largest;  ///< Null for padding.
  };

  Run run_from(u64 index) const;

  template <class Word>
  u64 first_too_large(const Word* words, u64 first, u64 end) const;

  Strided layout_;
  unsigned word_bytes_;
  std::vector<Integer> largest_;
};

}  // namespace nttforge
