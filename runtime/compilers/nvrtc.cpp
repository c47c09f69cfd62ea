#include <dlfcn.h>

#include "runtime/compilers/compiler.hpp"
#include "runtime/compilers/elf.hpp"
#include "runtime/compilers/rtc.hpp"
#include "runtime/compilers/sass.hpp"

namespace nttforge {
namespace {

/// Code from NVRTC 13 needs a driver for CUDA 13, which is 580 or later.
SharedLibrary nvrtc_for(const Target& target) {
  if (target.driver_major == 0 || target.driver_major >= 13)
    return SharedLibrary({"libnvrtc.so.13", "libnvrtc.so.12"}, cuda_places());
  try {
    return SharedLibrary({"libnvrtc.so.12"}, cuda_places());
  } catch (const NotInstalled& missing) {
    fail<NotInstalled>("this driver runs only CUDA 12's code, and {}", missing.what());
  }
}

/// Gives machine code, not PTX, so that an older driver of the same major version can load it.
class Nvrtc final : public Compiler {
 public:
  explicit Nvrtc(const Target& target) : rtc_(nvrtc_for(target), "nvrtc"), arch_(target.arch) {
    rtc_.function<int(int*, int*)>("Version")(&version_.first, &version_.second);
    // NVRTC opens this by name alone, which misses its own folder in a program built with ASan.
    const std::string builtins =
        formatted("libnvrtc-builtins.so.{}.{}", version_.first, version_.second);
    dlopen((rtc_.library().file().parent_path() / builtins).c_str(), RTLD_NOW | RTLD_LOCAL);
    int count = 0;
    rtc_.function<int(int*)>("GetNumSupportedArchs")(&count);
    std::vector<int> numbers(count);
    rtc_.function<int(int*)>("GetSupportedArchs")(numbers.data());
    if (std::ranges::none_of(numbers,
                             [&](int number) { return arch_ == formatted("sm_{}", number); })) {
      fail("unknown architecture {}: NVRTC has sm_{}", arch_, fmt::join(numbers, ", sm_"));
    }
  }

  std::string version() const override {
    return formatted("NVRTC {}.{}", version_.first, version_.second);
  }

  std::vector<std::string> options(const Kernel& /*kernel*/) const override {
    std::vector<std::string> list{"--gpu-architecture=" + arch_, "--std=c++17", "--device-int128"};
    // Its own cache would start the CUDA driver in every process that compiles.
    if (version_ >= std::pair{12, 9}) list.emplace_back("--no-cache");
    return list;
  }

  std::string compile(const Kernel& kernel) const override {
    return rtc_.compile(kernel, options(kernel), "CUBIN");
  }

  std::string assembly(const Kernel& kernel, const std::string& /*code*/) const override {
    std::string ptx = rtc_.compile(kernel, options(kernel), "PTX");
    ptx.pop_back();  // its terminating zero
    return ptx;
  }

  /// .nv.info is a list of attributes: a format, an identifier, and a value or the size of one.
  Resources resources(const std::string& code) const override {
    constexpr std::uint8_t sized_format = 4;
    constexpr std::uint8_t frame_size = 0x11;
    constexpr std::uint8_t register_count = 0x2f;
    const std::string_view info = elf_section(code, ".nv.info");
    Resources found;
    for (u64 at = 0; at < info.size();) {
      const auto [format, id] = read_at<std::array<std::uint8_t, 2>>(info, at);
      if (id == register_count) found.registers = read_at<u32>(info, at + 8);
      if (id == frame_size) found.scratch_bytes = read_at<u32>(info, at + 8);
      at += 4 + (format == sized_format ? read_at<std::uint16_t>(info, at + 2) : 0);
    }
    return found;
  }

  std::optional<InstructionCounts> instructions(const Kernel& kernel,
                                                const std::string& code) const override {
    return count_sass(elf_section(code, ".text." + kernel.name),
                      unsigned(std::stoul(arch_.substr(arch_.find('_') + 1))));
  }

 private:
  Rtc rtc_;
  std::string arch_;
  std::pair<int, int> version_;
};

}  // namespace

std::unique_ptr<Compiler> nvrtc_compiler(const Target& target) {
  return std::make_unique<Nvrtc>(target);
}

}  // namespace nttforge
