#pragma once

#include <sys/types.h>

#include <atomic>
#include <csignal>

#include "runtime/system/files.hpp"

namespace nttforge {

/// A child process, started without a shell. It is killed if it outlives this object.
class Process {
 public:
  /// A group of its own gets no signals from the terminal, and is killed with all its children.
  enum class Group { ours, own };

  /// The descriptors become its standard streams.
  Process(const std::vector<std::string>& command, int input, int output, int errors,
          Group group = Group::ours);
  Process(const Process&) = delete;
  ~Process();

  /// The exit status, or 128 plus the signal that ended it.
  int wait();
  void kill(int signal = SIGKILL) const;

 private:
  std::atomic<pid_t> pid_ = 0;
  Group group_;
};

struct Finished {
  int status;
  std::string output;
  std::string errors;
};

Finished run_process(const std::vector<std::string>& command, std::string_view input = {});

}  // namespace nttforge
