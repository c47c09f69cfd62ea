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

class Worker {
 public:
  /// `command` starts a process that calls `serve`. It dies with the thread that started it.
  explicit Worker(const std::vector<std::string>& command);

  void send(const nlohmann::json& request);
  bool has_reply(std::chrono::milliseconds patience = {}) const;

  /// Throws what the handler threw, WorkerHung, or Error if the process died.
  nlohmann::json receive(std::chrono::milliseconds patience, const std::stop_token& stop = {});

 private:
  TemporaryFolder temporary_;
  FileDescriptor socket_;
  std::optional<Process> process_;
};

/// A worker's main loop: answers requests on standard input until it closes.
void serve(const std::function<nlohmann::json(const nlohmann::json&)>& handler);

// Code objects are not text.
nlohmann::json as_binary(std::string_view bytes);
std::string from_binary(const nlohmann::json& binary);

}  // namespace nttforge
