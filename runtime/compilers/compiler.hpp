#pragma once

#include <memory>

#include "generator/code/kernel.hpp"
#include "generator/search/cost_model.hpp"
#include "runtime/compilers/instruction_counts.hpp"

namespace nttforge {

/// Turns kernel text into machine code for one target. No device is needed. Thread-safe.
class Compiler {
 public:
  /// Throws Error if the compiler is not installed, and InvalidInput if it lacks the target.
  static std::unique_ptr<Compiler> of(const Target& target);
  virtual ~Compiler() = default;

  virtual std::string version() const = 0;
  virtual std::vector<std::string> options(const Kernel& kernel) const = 0;

  /// A code object that Device::load takes. Throws Error with the compiler's first complaint.
  virtual std::string compile(const Kernel& kernel) const = 0;

  /// Why its code for this wave size cannot be trusted, if so. `compile` then throws that.
  virtual std::optional<std::string> objection_to(unsigned /*wave*/) const { return std::nullopt; }

  /// `code` is what `compile` gave.
  virtual std::string assembly(const Kernel& kernel, const std::string& code) const = 0;
  virtual Resources resources(const std::string& code) const = 0;

  /// None unless the target is a GPU.
  virtual std::optional<InstructionCounts> instructions(const Kernel& kernel,
                                                        const std::string& code) const = 0;
};

/// The first error in a compiler's log.
std::string first_error(std::string_view log);

std::unique_ptr<Compiler> hiprtc_compiler(const Target& target);
std::unique_ptr<Compiler> nvrtc_compiler(const Target& target);
std::unique_ptr<Compiler> host_compiler();

}  // namespace nttforge
