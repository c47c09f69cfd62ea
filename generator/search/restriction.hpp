#pragma once

#include <map>

#include "generator/axes.hpp"

namespace nttforge {

/// The values that a user names on some axes of the space. Beside those of axes.cpp there are
/// `passes`, `legs`, `radix` and `twiddles`.
class Restriction {
 public:
  /// Adds one axis, from text such as "threads=128,256". Throws InvalidInput.
  void add(std::string_view text);

  bool empty() const { return named_.empty(); }
  bool names(std::string_view axis) const { return named_.contains(axis); }

  /// The named values, else the `usual` ones.
  std::vector<unsigned> values(std::string_view axis,
                               const std::vector<unsigned>& usual = {}) const {
    return names(axis) ? named_.find(axis)->second : usual;
  }

  bool allows(std::string_view axis, u64 value) const {
    return !names(axis) || contains(named_.find(axis)->second, value);
  }

  /// If the named radices cannot make up n, each walk may have one shorter stage.
  bool allows_stage(const Shape& shape, unsigned start, unsigned bits) const;
  bool allows(const Shape& shape, unsigned start, const PassSchedule& pass) const;

  /// `pass` with every combination of named values on the axes that leave its tile alone.
  std::vector<PassSchedule> applied_to(const PassSchedule& pass) const;

 private:
  PassSchedule with(PassSchedule pass, std::string_view axis, unsigned value) const;

  std::map<std::string, std::vector<unsigned>, std::less<>> named_;
};

}  // namespace nttforge
