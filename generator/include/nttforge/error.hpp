#pragma once

#include <stdexcept>

namespace nttforge {

/// Every failure that nttforge reports. The message names the cause.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request itself is wrong, so trying again cannot help.
class InvalidInput : public Error {
 public:
  using Error::Error;
};

class OutOfMemory : public Error {
 public:
  using Error::Error;
};

}  // namespace nttforge
