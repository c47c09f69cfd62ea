#include "runtime/compilers/elf.hpp"

#include <elf.h>

namespace nttforge {

std::string_view elf_section(std::string_view file, std::string_view name) {
  const auto header = read_at<Elf64_Ehdr>(file, 0);
  const auto section = [&](unsigned index) {
    return read_at<Elf64_Shdr>(file, header.e_shoff + u64{index} * header.e_shentsize);
  };
  const auto contents = [&](const Elf64_Shdr& entry) {
    return file.substr(entry.sh_offset, entry.sh_size);
  };
  const std::string_view names = contents(section(header.e_shstrndx));
  for (unsigned index = 0; index < header.e_shnum; ++index) {
    const std::string_view rest = names.substr(section(index).sh_name);
    if (rest.substr(0, rest.find('\0')) == name) return contents(section(index));
  }
  return {};
}

}  // namespace nttforge
