#pragma once

#include <map>

#include "generator/schedule.hpp"

namespace nttforge {

/// The values that a user allows on some axes of the space.
class Restriction {
 public:
  /// Adds one axis, from text such as "threads=128,256". Throws InvalidInput.
  void add(std::string_view text);

  bool empty() const { return allowed_.empty(); }
  bool names(const std::string& axis) const { return allowed_.contains(axis); }
  bool allows_passes(std::size_t count) const { return allows("passes", std::to_string(count)); }
  bool allows(const PassSchedule& pass) const;

  /// The widest stage that is allowed, up to `bits`.
  unsigned stage_bits(unsigned bits) const;

  /// `pass` with every combination of allowed values on the axes that leave its tile alone.
  std::vector<PassSchedule> applied_to(const PassSchedule& pass) const;

 private:
  bool allows(const std::string& axis, const std::string& value) const;

  std::map<std::string, std::vector<std::string>> allowed_;
};

}  // namespace nttforge
