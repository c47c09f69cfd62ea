// Whether a record's time still holds: whether today's generator, compiler and driver would give
// the very code that was timed.
#pragma once

#include "runtime/engine.hpp"

namespace nttforge {

/// Stands for a kernel's source in Record::kernels.
std::string source_mark(const Kernel& kernel);

/// What a record says that the compiler made of one pass, if it says so.
std::optional<Resources> recorded_resources(const Record& record, std::size_t pass);

class Staleness {
 public:
  /// Throws Error if the engine has no compiler.
  explicit Staleness(Engine& engine) : target_(engine.target()), toolchain_(engine.toolchain()) {}

  /// With no device at hand, the driver is not compared.
  bool has_other_tools(const Record& record) const;

  /// That, or other source. It renders each pass that it has not seen.
  bool is_stale(const Record& record);

 private:
  const Target& target_;
  std::string toolchain_;
  std::map<std::tuple<std::string, unsigned, PassSchedule>, std::string> marks_;
};

}  // namespace nttforge
