#include "runtime/system/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>

#include <span>

#include "runtime/system/files.hpp"

namespace nttforge {
namespace {

std::filesystem::path bundled_folder() {
  Dl_info symbol{};
  link_map* module = nullptr;
  dladdr1(reinterpret_cast<void*>(&bundled_folder), &symbol, reinterpret_cast<void**>(&module),
          RTLD_DL_LINKMAP);
  const bool is_program = *module->l_name == '\0';
  const auto own =
      std::filesystem::weakly_canonical(is_program ? "/proc/self/exe" : module->l_name);
  return own.parent_path().parent_path() / "libexec/nttforge";
}

Places places_of(const char* variable, const char* usual, const char* within, const char* bundled) {
  Places places{"", std::filesystem::path(usual) / within, bundled_folder() / bundled};
  if (const auto chosen = environment(variable))
    places.insert(places.begin(), std::filesystem::path(*chosen) / within);
  return places;
}

}  // namespace

SharedLibrary::SharedLibrary(const std::vector<std::string>& names, const Places& places) {
  std::string reason;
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
  if (reason.empty()) fail<NotInstalled>("{} was not found", fmt::join(names, " or "));
  throw Error(reason);
}

std::filesystem::path SharedLibrary::file() const {
  const link_map* loaded = nullptr;
  dlinfo(handle_, RTLD_DI_LINKMAP, &loaded);
  return std::filesystem::weakly_canonical(loaded->l_name);
}

void* SharedLibrary::symbol(const std::string& name) const {
  void* const address = dlsym(handle_, name.c_str());
  if (address == nullptr) fail<Error>("the installed GPU library is too old: it lacks {}", name);
  return address;
}

std::vector<std::string> loaded_libraries(std::string_view prefix) {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  std::erase_if(paths, [&](const std::filesystem::path& path) {
    return !path.filename().native().starts_with(prefix);
  });
  return paths;
}

// The linker's digest of the loaded image. The file on disk may have been replaced since.
const std::string& build_identity() {
  static const std::string identity = [] {
    std::string found;
    const auto look = [](dl_phdr_info* module, std::size_t /*size*/, void* result) {
      const std::span segments(module->dlpi_phdr, module->dlpi_phnum);
      const auto own = reinterpret_cast<std::uintptr_t>(&bundled_folder) - module->dlpi_addr;
      if (std::ranges::none_of(segments,
                               [&](const auto& part) { return own - part.p_vaddr < part.p_memsz; }))
        return 0;
      for (const auto& part : segments) {
        // NOLINTNEXTLINE(*-int-to-ptr)
        const auto* const bytes = reinterpret_cast<const char*>(module->dlpi_addr + part.p_vaddr);
        if (part.p_type == PT_NOTE) static_cast<std::string*>(result)->append(bytes, part.p_memsz);
      }
      return 1;
    };
    dl_iterate_phdr(look, &found);
    return found;
  }();
  return identity;
}

Places rocm_places() { return places_of("ROCM_PATH", "/opt/rocm", "lib", "rocm/lib"); }
Places cuda_places() { return places_of("CUDA_HOME", "/usr/local/cuda", "lib64", "cuda/lib"); }

}  // namespace nttforge
