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
  const std::string_view pack = note.substr(sizeof header + ceil_div(header.n_namesz, 4) * 4, header.n_descsz);
  return nlohmann::json::from_msgpack(pack).at("amdhsa.kernels").at(0);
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
    std::vector<std::string> list{"--offload-arch=" + target_.arch + target_.features, "-O3", "-std=c++17", "-fuse-cuid=none"};
    if (kernel.wave != target_.wave_sizes.front()) list.emplace_back("-mwavefrontsize64");
    if (kernel.cu_mode) list.emplace_back("-mcumode");
    return list;
  }

  std::string compile(const Kernel& kernel) const override { return rtc_.compile(kernel, options(kernel), "Code"); }

  std::string assembly(const Kernel& kernel) const override {
    return comgr_.disassemble(elf_section(compile(kernel), ".text"));
  }

  Resources resources(const std::string& code) const override {
    const nlohmann::json metadata = kernel_metadata(code);
    return {metadata.at(".vgpr_count"), metadata.at(".private_segment_fixed_size")};
  }

 private:
  Rtc rtc_;
  Comgr comgr_;
  Target target_;
};

}  // namespace

std::unique_ptr<Compiler> hiprtc_compiler(const Target& target) { return std::make_unique<Hiprtc>(target); }

}  // namespace nttforge
