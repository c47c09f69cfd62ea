#pragma once

#include "runtime/system/files.hpp"

namespace nttforge {

/// Folders to search, in order. An empty one stands for the loader's own path.
using Places = std::vector<std::filesystem::path>;

/// A vendor's library, loaded at run time. It stays loaded: GPU runtimes do not survive unloading.
class SharedLibrary {
 public:
  /// Tries each of the `names` in each place.
  explicit SharedLibrary(const std::vector<std::string>& names, const Places& places = {""});

  template <class Signature>
  Signature* function(const std::string& name) const {
    return reinterpret_cast<Signature*>(symbol(name));
  }

  /// With links followed, so that it spells the whole version.
  std::filesystem::path file() const;

 private:
  void* symbol(const std::string& name) const;

  void* handle_ = nullptr;
};

/// The paths of the libraries in this process whose file names start with `prefix`, oldest first.
std::vector<std::string> loaded_libraries(std::string_view prefix);

/// Differs between any two builds of the program or library that holds this code.
const std::string& build_identity();

/// $ROCM_PATH or $CUDA_HOME, the loader's path, the usual folder, and last what came with nttforge.
Places rocm_places();
Places cuda_places();

}  // namespace nttforge
