// Compiles in worker processes: hiprtc holds a process-wide lock, and a crash must cost one kernel.
#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <thread>

#include "generator/code/kernel.hpp"

namespace nttforge {

class CompilePool {
 public:
  /// `command` starts a process that calls `serve_compiles` for `target`.
  CompilePool(std::vector<std::string> command, const Target& target, unsigned workers,
              std::chrono::milliseconds patience);
  ~CompilePool();

  /// The future gives the code object, or throws Error with what became of the compiler. Unless
  /// that is a Mishap or OutOfMemory, the kernel is at fault.
  std::shared_future<std::string> submit(Kernel kernel);

  /// Gives empty code for the kernels that no worker has started on.
  void drop_waiting();

  unsigned workers() const { return unsigned(threads_.size()); }
  std::size_t unfinished();

 private:
  struct Job {
    Kernel kernel;
    std::promise<std::string> code;
  };

  void work(const std::stop_token& stop);

  std::vector<std::string> command_;
  Kernel control_;
  std::chrono::milliseconds patience_;
  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::deque<Job> waiting_;
  std::size_t running_ = 0;
  std::vector<std::jthread> threads_;
};

/// A worker's main loop: answers requests on standard input until it closes.
void serve_compiles(const Target& target);

}  // namespace nttforge
