#include "runtime/compilers/comgr.hpp"

namespace nttforge {
namespace {

using Handle = u64;

struct Listing {
  std::string_view machine_code;
  std::string text;
};

u64 read_code(u64 from, char* to, u64 size, void* listing) {
  const std::string_view code = static_cast<Listing*>(listing)->machine_code;
  return from < code.size() ? code.copy(to, size, from) : 0;
}

void print_instruction(const char* instruction, void* listing) {
  (static_cast<Listing*>(listing)->text += instruction) += '\n';
}

void ignore_address(u64 /*address*/, void* /*listing*/) {}

}  // namespace

Comgr::Comgr(const std::string& target)
    : library_({"libamd_comgr.so.3", "libamd_comgr.so.2"}, rocm_places()),
      isa_("amdgcn-amd-amdhsa--" + target) {
  Handle metadata = 0;
  if (library_.function<int(const char*, Handle*)>("amd_comgr_get_isa_metadata")(isa_.c_str(),
                                                                                 &metadata) != 0) {
    fail("unknown architecture {}: the installed hiprtc cannot compile for it", target);
  }
  library_.function<int(Handle)>("amd_comgr_destroy_metadata")(metadata);
  // Features change no encoding, and comgr 2 garbles them when it disassembles.
  isa_ = isa_.substr(0, isa_.find(':'));
}

std::string Comgr::disassemble(std::string_view machine_code) const {
  const auto create =
      library_.function<int(const char*, decltype(&read_code), decltype(&print_instruction),
                            decltype(&ignore_address), Handle*)>(
          "amd_comgr_create_disassembly_info");
  const auto next =
      library_.function<int(Handle, u64, void*, u64*)>("amd_comgr_disassemble_instruction");
  Handle disassembler = 0;
  if (create(isa_.c_str(), read_code, print_instruction, ignore_address, &disassembler) != 0) {
    fail<Error>("cannot disassemble code for {}", isa_);
  }
  Listing listing{machine_code, {}};
  u64 size = 0;
  for (u64 at = 0; at < machine_code.size() && next(disassembler, at, &listing, &size) == 0;)
    at += size;
  library_.function<int(Handle)>("amd_comgr_destroy_disassembly_info")(disassembler);
  // What follows the last instruction is padding.
  constexpr std::string_view last = "s_endpgm";
  return listing.text.substr(0, listing.text.find('\n', listing.text.rfind(last))) + '\n';
}

}  // namespace nttforge
