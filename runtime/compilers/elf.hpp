#pragma once

#include <cstring>

#include "generator/support.hpp"

namespace nttforge {

/// The value at `offset` in a code object; throws Error if that is out of range.
template <class T>
T read_at(std::string_view bytes, u64 offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T))
    fail<Error>("a code object is cut short");
  T value;
  std::memcpy(&value, bytes.data() + offset, sizeof value);
  return value;
}

/// The first section of a 64-bit ELF file that has this name; empty if there is none.
std::string_view elf_section(std::string_view file, std::string_view name);

}  // namespace nttforge
