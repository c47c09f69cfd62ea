#pragma once

#include <filesystem>

namespace nttforge {

/// How many compilers to run at once: one for each of the `cores`, unless the CPU quota or the free
/// memory of this process's control groups is less. `root` stands for "/".
unsigned affordable_compilers(unsigned cores, const std::filesystem::path& root = "/");

}  // namespace nttforge
