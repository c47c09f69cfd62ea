#include "runtime/compilers/compiler.hpp"
#include "runtime/system/process.hpp"

namespace nttforge {
namespace {

class HostCompiler final : public Compiler {
 public:
  HostCompiler() : program_(environment("NTTFORGE_CXX").value_or(NTTFORGE_HOST_COMPILER)) {
    const std::string banner = run_process({program_, "--version"}).output;
    version_ = banner.substr(0, banner.find('\n'));
  }

  std::string version() const override { return version_; }

  std::vector<std::string> options(const Kernel& /*kernel*/) const override {
    std::vector<std::string> list{"-std=c++20",           "-fPIC",
                                  "-fvisibility=hidden",  "-fno-exceptions",
                                  "-fno-strict-aliasing", "-w"};
    for (const auto flag : split(NTTFORGE_HOST_FLAGS, " ")) list.emplace_back(flag);
    return list;
  }

  std::string compile(const Kernel& kernel) const override { return translate(kernel, "-shared"); }
  std::string assembly(const Kernel& kernel, const std::string& /*code*/) const override {
    return translate(kernel, "-S");
  }

  // A coroutine's values live in its frame, so there is nothing like a GPU's counts to report.
  Resources resources(const std::string& /*code*/) const override { return {}; }
  std::optional<InstructionCounts> instructions(const Kernel& /*kernel*/,
                                                const std::string& /*code*/) const override {
    return {};
  }

 private:
  std::string translate(const Kernel& kernel, const std::string& mode) const {
    const Unbroken step;  // the compiler keeps files of its own in $TMPDIR
    const TemporaryFolder folder;
    const std::string product = folder.path() / "kernel";
    std::vector<std::string> command{program_, mode, "-o", product};
    append(command, options(kernel));
    append(command, {"-x", "c++", "-"});
    const Finished finished = run_process(command, kernel.source);
    if (finished.status != 0)
      fail<Error>("{} cannot compile {}: {}", program_, kernel.name, first_error(finished.errors));
    return read_file(product);
  }

  std::string program_;
  std::string version_;
};

}  // namespace

std::unique_ptr<Compiler> host_compiler() { return std::make_unique<HostCompiler>(); }

}  // namespace nttforge
