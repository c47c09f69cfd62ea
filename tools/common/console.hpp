#pragma once

#include "generator/support.hpp"

namespace nttforge {

void print_text(std::string_view line);
void report_text(std::string_view line);

/// A line of results, on standard output.
template <class... Args>
void print_line(fmt::format_string<Args...> pattern, Args&&... args) {
  print_text(formatted(pattern, std::forward<Args>(args)...));
}

/// A line of progress or a message, on standard error.
template <class... Args>
void report(fmt::format_string<Args...> pattern, Args&&... args) {
  report_text(formatted(pattern, std::forward<Args>(args)...));
}

}  // namespace nttforge
