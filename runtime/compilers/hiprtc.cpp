#include <elf.h>

#include <nlohmann/json.hpp>

#include "generator/memo.hpp"
#include "runtime/compilers/amd_scan.hpp"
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
  if (is_multiply(name)) return Kind::multiply;
  if (starts_with_any(name, {"v_"})) return Kind::alu;
  if (starts_with_any(name, {"ds_"})) return Kind::lds;
  if (starts_with_any(name, {"global_", "flat_", "buffer_", "scratch_"})) return Kind::memory;
  const bool controls =
      starts_with_any(name, {"s_wait", "s_delay", "s_nop", "s_clause", "s_barrier", "s_branch",
                             "s_cbranch", "s_sendmsg", "s_endpgm"});
  return controls ? Kind::other : Kind::scalar;
}

class Hiprtc final : public Compiler {
 public:
  explicit Hiprtc(const Target& target)
      : rtc_(SharedLibrary({"libhiprtc.so.7", "libhiprtc.so.6"}, rocm_places()), "hiprtc"),
        comgr_(target.arch + target.features),
        target_(target) {}

  // hiprtcVersion says 9.0 whatever the release.
  std::string version() const override { return rtc_.library().file().filename().string(); }

  std::vector<std::string> options(const Kernel& kernel) const override {
    // Without -fuse-cuid=none, equal sources give different bytes.
    std::vector<std::string> list{"--offload-arch=" + target_.arch + target_.features, "-O3",
                                  "-std=c++17", "-fuse-cuid=none"};
    if (kernel.wave != target_.wave_sizes.front()) list.emplace_back("-mwavefrontsize64");
    if (kernel.cu_mode) list.emplace_back("-mcumode");
    return list;
  }

  std::string compile(const Kernel& kernel) const override {
    if (const auto reason = objection_to(kernel.wave)) throw Error(*reason);
    return rtc_.compile(kernel, options(kernel), "Code");
  }

  // By what it makes of a sample, since versions do not tell: ROCm's LLVM is not upstream's.
  std::optional<std::string> objection_to(unsigned wave) const override {
    const HazardRule rule = hazard_rule(target_, wave);
    const auto omits_waits = [&] {
      const Kernel sample = render_kernel("check/hazards.j2", "hazards",
                                          {{"field", field_context(goldilocks_words())}}, target_,
                                          {.stages = {}, .threads = 64, .wave = wave});
      std::string code;
      try {
        code = rtc_.compile(sample, options(sample), "Code");
      } catch (const Error& error) {
        fail<Error>("hiprtc fails even on a small sample; can it write to TMPDIR? {}",
                    error.what());
      }
      return !missing_waits(comgr_.disassemble(elf_section(code, ".text")), rule).empty();
    };
    if (rule == HazardRule::none || !omits_waits_.get(wave, omits_waits)) return std::nullopt;
    return formatted(
        "{} leaves out waits that {} needs in wave{}, so its code could give wrong results: "
        "install ROCm {}",
        version(), target_.arch, wave,
        rule == HazardRule::mask_rewritten ? "10 or later" : "7.2 or later");
  }

  std::string assembly(const Kernel& /*kernel*/, const std::string& code) const override {
    return comgr_.disassemble(elf_section(code, ".text"));
  }

  Resources resources(const std::string& code) const override {
    const nlohmann::json metadata = kernel_metadata(code);
    const VectorCycles cycles = vector_cycles(comgr_.disassemble(elf_section(code, ".text")));
    const bool stalls = target_.arch.starts_with("gfx11") && metadata.at(".wavefront_size") == 32;
    return {metadata.at(".vgpr_count"), metadata.at(".private_segment_fixed_size"),
            InstructionMix{cycles.adds, cycles.multiplies}, stalls ? cycles.stalls : 0};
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
  mutable Memo<unsigned, bool> omits_waits_;
};

}  // namespace

std::unique_ptr<Compiler> hiprtc_compiler(const Target& target) {
  return std::make_unique<Hiprtc>(target);
}

}  // namespace nttforge
