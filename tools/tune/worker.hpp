// A child process that answers requests, so that a crash or a hang costs one request.
#pragma once

#include <chrono>
#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <stop_token>

#include "runtime/system/process.hpp"

namespace nttforge {

class WorkerHung : public Error {
 public:
  using Error::Error;
};

/// Trouble that is no candidate's fault: a signal, too little memory or disk, a broken compiler.
class Mishap : public Error {
 public:
  using Error::Error;
};

/// Runs `attempt`, and lets its Error through only if that is its own fault: if it comes a second
/// time, though `control`, which is known to be sound, has worked in between. Otherwise the second
/// attempt's result stands, or it throws Mishap.
template <class Attempt, class Control>
auto attempt_fairly(const Attempt& attempt, const Control& control) {
  try {
    return attempt();
  } catch (const Error&) {
    try {
      control();
    } catch (const Error& error) {
      throw Mishap(error.what());
    }
  }
  return attempt();
}

class Worker {
 public:
  /// `command` starts a process that calls `serve`. It dies with the thread that started it.
  explicit Worker(const std::vector<std::string>& command);

  void send(const nlohmann::json& request);
  bool has_reply(std::chrono::milliseconds patience = {}) const;

  /// Throws what the handler threw, WorkerHung, Mishap if the process was stopped from outside or
  /// ran short of something, or Error if it crashed.
  nlohmann::json receive(std::chrono::milliseconds patience, const std::stop_token& stop = {});

 private:
  TemporaryFolder temporary_;
  FileDescriptor socket_;
  std::optional<Process> process_;
  std::optional<Leftover> ending_;
};

/// A worker's main loop: answers requests on standard input until it closes.
void serve(const std::function<nlohmann::json(const nlohmann::json&)>& handler);

// Code objects are not text.
nlohmann::json as_binary(std::string_view bytes);
std::string from_binary(const nlohmann::json& binary);

}  // namespace nttforge
