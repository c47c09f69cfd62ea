#pragma once

#include <sys/types.h>

#include "runtime/system/files.hpp"

namespace nttforge {

/// A child process, started without a shell. It is killed if it outlives this object.
class Process {
 public:
  /// The descriptors become its standard streams.
  Process(const std::vector<std::string>& command, int input, int output, int errors);
  Process(const Process&) = delete;
  ~Process();

  /// The exit status, or 128 plus the signal that ended it.
  int wait();
  void kill() const;

 private:
  pid_t pid_ = 0;
};

struct Finished {
  int status;
  std::string output;
  std::string errors;
};

Finished run_process(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace nttforge
