#pragma once

#include <filesystem>

#include "generator/support.hpp"

namespace nttforge {

/// A vendor's library, loaded at run time. It stays loaded: GPU runtimes do not survive unloading.
class SharedLibrary {
 public:
  /// Tries each of the `names`, first on the loader's own path and then in the `folders`.
  SharedLibrary(const std::vector<std::string>& names,
                const std::vector<std::filesystem::path>& folders);

  template <class Signature>
  Signature* function(const std::string& name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }

  /// With links followed, so that it spells the whole version.
  std::string file_name() const;

 private:
  void* symbol(const std::string& name) const;

  void* handle_ = nullptr;
};

/// Where ROCm's and CUDA's libraries may be, besides the loader's own path.
std::vector<std::filesystem::path> rocm_folders();
std::vector<std::filesystem::path> cuda_folders();

}  // namespace nttforge
