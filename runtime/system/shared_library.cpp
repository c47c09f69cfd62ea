#include "runtime/system/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include "runtime/system/files.hpp"

namespace nttforge {
namespace {

/// Beside the bin or lib folder that holds this code. A build tree links it to what set-up fetched.
std::filesystem::path bundled_folder() {
  Dl_info symbol{};
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&bundled_folder), &symbol, reinterpret_cast<void**>(&module),
          RTLD_DL_LINKMAP);
  const bool is_program = *module->l_name == '\0';
  const auto file =
      std::filesystem::weakly_canonical(is_program ? "/proc/self/exe" : module->l_name);
  return file.parent_path().parent_path() / "libexec/nttforge";
}

}  // namespace

SharedLibrary::SharedLibrary(const std::vector<std::string>& names,
                             const std::vector<std::filesystem::path>& folders) {
  std::vector<std::filesystem::path> places{""};
  append(places, folders);
  std::string reason = formatted("{} was not found", fmt::join(names, " or "));
  for (const std::filesystem::path& folder : places) {
    for (const std::string& name : names) {
      const std::string path = folder / name;
      handle_ = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
      if (handle_ != nullptr) return;
      // A library that is there and will not load is the more useful thing to report.
      const std::string error = dlerror();
      if (!error.starts_with(path + ": cannot open shared object file")) reason = error;
    }
  }
  throw Error(reason);
}

std::string SharedLibrary::file_name() const {
  const link_map* loaded = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &loaded);
  return std::filesystem::weakly_canonical(loaded->l_name).filename();
}

void* SharedLibrary::symbol(const std::string& name) const {
  void* const address = dlsym(handle_, name.c_str());
  if (address == nullptr) fail<Error>("the installed GPU library is too old: it lacks {}", name);
  return address;
}

std::vector<std::filesystem::path> rocm_folders() {
  return {std::filesystem::path(environment("ROCM_PATH").value_or("/opt/rocm")) / "lib",
          bundled_folder() / "rocm/lib"};
}

std::vector<std::filesystem::path> cuda_folders() {
  return {std::filesystem::path(environment("CUDA_HOME").value_or("/usr/local/cuda")) / "lib64",
          bundled_folder() / "cuda/lib"};
}

}  // namespace nttforge
