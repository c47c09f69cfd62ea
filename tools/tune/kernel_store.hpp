#pragma once

#include "tools/tune/compile_pool.hpp"
#include "tools/tune/judge.hpp"

namespace nttforge {

/// The code of every pass that one sweep has asked for. Passes with the same text compile once.
class KernelStore {
 public:
  KernelStore(Engine& engine, CompilePool& pool, const Shape& shape)
      : engine_(engine), pool_(pool), shape_(shape) {}
  ~KernelStore() { pool_.drop_waiting(); }

  /// Starts compiling whatever `schedule` needs.
  void request(const Schedule& schedule);

  /// The same for `schedules`, ahead of all else: the rest of the queue is dropped.
  void keep_only(const std::vector<Schedule>& schedules);

  bool is_ready(const Schedule& schedule) const;

  /// Waits for the code. Throws Error if a pass did not compile.
  Candidate candidate(const Schedule& schedule) const;

 private:
  struct Entry {
    Kernel kernel;
    std::shared_future<std::string> code;
  };

  std::vector<const Entry*> entries(const Schedule& schedule) const;

  Engine& engine_;
  CompilePool& pool_;
  const Shape& shape_;
  std::map<std::pair<unsigned, PassSchedule>, Entry> by_pass_;  ///< Keyed by where the pass starts.
  std::map<std::string, std::shared_future<std::string>> by_text_;
};

}  // namespace nttforge
