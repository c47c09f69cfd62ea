#include "runtime/compilers/rtc.hpp"

#include "generator/leftovers.hpp"
#include "runtime/compilers/compiler.hpp"

namespace nttforge {

std::string Rtc::fetch(void* program, const std::string& product) const {
  std::size_t size = 0;
  function<int(void*, std::size_t*)>("Get" + product + "Size")(program, &size);
  std::string bytes(size, '\0');
  if (size > 0 && function<int(void*, char*)>("Get" + product)(program, bytes.data()) != 0)
    bytes.clear();
  return bytes;
}

std::string Rtc::compile(const Kernel& kernel, const std::vector<std::string>& options,
                         const std::string& product) const {
  const Unbroken step;  // hiprtc keeps files in $TMPDIR
  void* program = nullptr;
  const auto create =
      function<int(void**, const char*, const char*, int, const char**, const char**)>(
          "CreateProgram");
  if (create(&program, kernel.source.c_str(), "kernel.cpp", 0, nullptr, nullptr) != 0) {
    fail<Error>("{} cannot create a program", prefix_);
  }
  const std::unique_ptr<void*, int (*)(void**)> owner(&program,
                                                      function<int(void**)>("DestroyProgram"));

  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), &std::string::c_str);
  const int status = function<int(void*, int, const char**)>("CompileProgram")(
      program, int(words.size()), words.data());
  std::string result = status == 0 ? fetch(program, product) : "";
  if (result.empty()) {
    fail<Error>("{} cannot compile {}: {}", prefix_, kernel.name,
                first_error(fetch(program, "ProgramLog").c_str()));
  }
  return result;
}

}  // namespace nttforge
