#pragma once

#include "generator/code/kernel.hpp"
#include "runtime/system/shared_library.hpp"

namespace nttforge {

/// hiprtc or NVRTC: one interface under two prefixes.
class Rtc {
 public:
  Rtc(SharedLibrary library, std::string prefix) : library_(library), prefix_(std::move(prefix)) {}

  template <class Signature>
  Signature* function(const std::string& name) const {
    return library_.function<Signature>(prefix_ + name);
  }

  const SharedLibrary& library() const { return library_; }

  /// `product` completes the name of the function that fetches the result: Code, CUBIN or PTX.
  std::string compile(const Kernel& kernel, const std::vector<std::string>& options,
                      const std::string& product) const;

 private:
  std::string fetch(void* program, const std::string& product) const;

  SharedLibrary library_;
  std::string prefix_;
};

}  // namespace nttforge
