#include <elf.h>

#include <nlohmann/json.hpp>

#include "runtime/compilers/comgr.hpp"
#include "runtime/compilers/compiler.hpp"
#include "runtime/compilers/elf.hpp"
#include "runtime/compilers/rtc.hpp"

namespace nttforge {
namespace {

/// The kernel's entry in the MessagePack note that AMD's code objects carry.
nlohmann::json kernel_metadata(const std::string& code) {
  const std::string_view note = elf_section(code, ".note");
  const auto header = read_at<Elf64_Nhdr>(note, 0);
  const std::string_view pack =
      note.substr(sizeof header + ceil_div(header.n_namesz, 4) * 4, header.n_descsz);
  return nlohmann::json::from_msgpack(pack).at("amdhsa.kernels").at(0);
}

InstructionKind kind_of_mnemonic(std::string_view name) {
  using Kind = InstructionKind;
  const auto starts = [&](std::initializer_list<std::string_view> prefixes) {
    return std::ranges::any_of(prefixes,
                               [&](std::string_view prefix) { return name.starts_with(prefix); });
  };
  if (starts(
          {"v_mul_lo_u32", "v_mul_hi_u32", "v_mul_hi_i32", "v_mad_u64", "v_mad_i64", "v_mad_co_"}))
    return Kind::multiply;
  if (starts({"v_"})) return Kind::alu;
  if (starts({"ds_"})) return Kind::lds;
  if (starts({"global_", "flat_", "buffer_", "scratch_"})) return Kind::memory;
  const bool controls = starts({"s_wait", "s_delay", "s_nop", "s_clause", "s_barrier", "s_branch",
                                "s_cbranch", "s_sendmsg", "s_endpgm"});
  return controls ? Kind::other : Kind::scalar;
}

/// Vector instructions by their issue cost: 64-bit shifts and comparisons take two adds' time.
InstructionMix count_instructions(std::string_view listing) {
  InstructionMix mix;
  for (const std::string_view line : split(listing, "\n")) {
    const std::string_view name = split(line, " \t").at(0);
    const bool wide = name.substr(0, name.find("_e")).ends_with("64") ||
                      name.find("64_e") != std::string_view::npos;
    const InstructionKind kind = kind_of_mnemonic(name);
    if (kind == InstructionKind::multiply) ++mix.multiplies;
    if (kind == InstructionKind::alu) mix.adds += wide ? 2 : 1;
  }
  return mix;
}

class Hiprtc final : public Compiler {
 public:
  explicit Hiprtc(const Target& target)
      : rtc_(SharedLibrary({"libhiprtc.so.7", "libhiprtc.so.6"}, rocm_folders()), "hiprtc"),
        comgr_(target.arch + target.features),
        target_(target) {}

  // hiprtcVersion says 9.0 whatever the release.
  std::string version() const override { return rtc_.library().file_name(); }

  std::vector<std::string> options(const Kernel& kernel) const override {
    // Without -fuse-cuid=none, equal sources give different bytes.
    std::vector<std::string> list{"--offload-arch=" + target_.arch + target_.features, "-O3",
                                  "-std=c++17", "-fuse-cuid=none"};
    if (kernel.wave != target_.wave_sizes.front()) list.emplace_back("-mwavefrontsize64");
    if (kernel.cu_mode) list.emplace_back("-mcumode");
    return list;
  }

  std::string compile(const Kernel& kernel) const override {
    return rtc_.compile(kernel, options(kernel), "Code");
  }

  std::string assembly(const Kernel& kernel) const override {
    return comgr_.disassemble(elf_section(compile(kernel), ".text"));
  }

  Resources resources(const std::string& code) const override {
    const nlohmann::json metadata = kernel_metadata(code);
    return {metadata.at(".vgpr_count"), metadata.at(".private_segment_fixed_size"),
            count_instructions(comgr_.disassemble(elf_section(code, ".text")))};
  }

  // Masks hide which arm of a branch runs, so this counts the unaligned fallback of `vector` too.
  std::optional<InstructionCounts> instructions(const Kernel& /*kernel*/,
                                                const std::string& code) const override {
    const std::string listing = comgr_.disassemble(elf_section(code, ".text"));
    InstructionCounts counts;
    for (const std::string_view line : split(listing, "\n"))
      counts.add(kind_of_mnemonic(split(line, " \t").at(0)));
    return counts;
  }

 private:
  Rtc rtc_;
  Comgr comgr_;
  Target target_;
};

}  // namespace

std::unique_ptr<Compiler> hiprtc_compiler(const Target& target) {
  return std::make_unique<Hiprtc>(target);
}

}  // namespace nttforge
