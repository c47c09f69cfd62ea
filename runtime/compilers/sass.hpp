// NVIDIA's machine code. Its encoding is not published; this one was read off cuobjdump -sass.
#pragma once

#include "runtime/compilers/instruction_counts.hpp"

namespace nttforge {

/// Follows a wave that passes every guard, waits for no other block and has aligned data. For an
/// `sm` whose encoding is unknown, gives only the length of the code.
InstructionCounts count_sass(std::string_view machine_code, unsigned sm);

}  // namespace nttforge
