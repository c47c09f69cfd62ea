#include "runtime/compilers/compiler.hpp"

namespace nttforge {

std::unique_ptr<Compiler> Compiler::of(const Target& target) {
  if (target.backend == Backend::host) return host_compiler();
  return target.backend == Backend::hip ? hiprtc_compiler(target) : nvrtc_compiler(target);
}

std::string first_error(std::string_view log) {
  const auto lines = split(log, "\r\n");
  const auto error = std::ranges::find_if(
      lines, [](std::string_view line) { return line.find("error") != std::string_view::npos; });
  return std::string(error != lines.end() ? *error
                     : lines.empty()      ? "it gave no reason"
                                          : lines[0]);
}

}  // namespace nttforge
