#include "tools/common/console.hpp"

#include <unistd.h>

#include "runtime/system/files.hpp"

namespace nttforge {

void print_text(std::string_view line) {
  write_all(STDOUT_FILENO, formatted("{}\n", line), "standard output");
}

void report_text(std::string_view line) { std::fputs(formatted("{}\n", line).c_str(), stderr); }

}  // namespace nttforge
