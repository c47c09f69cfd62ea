#pragma once

#include "runtime/system/shared_library.hpp"

namespace nttforge {

/// AMD's code object manager, for one target such as "gfx90a:xnack-".
class Comgr {
 public:
  /// Throws InvalidInput if it does not know the target, on which hiprtc would crash.
  explicit Comgr(const std::string& target);

  /// One instruction a line.
  std::string disassemble(std::string_view machine_code) const;

 private:
  SharedLibrary library_;
  std::string isa_;
};

}  // namespace nttforge
