// A plan that takes DLPack arrays.
#pragma once

#include <nanobind/nanobind.h>

#include <mutex>

#include "runtime/engine.hpp"

namespace nttforge {

/// A context, with the one queue that its plans share for host arrays.
struct SharedContext {
  explicit SharedContext(const ContextOptions& options);

  /// Throws Error in a child that has inherited a GPU's context, where the driver does not work.
  void check_process() const;

  std::shared_ptr<Engine> engine;
  Context context{engine};
  Queue host_queue = context.queue();
  std::timed_mutex host_mutex;
  unsigned host_calls = 0;  ///< Running or waiting. The GIL guards it.
  unsigned made_at_fork_depth;
};

class ArrayPlan {
 public:
  ArrayPlan(std::shared_ptr<SharedContext> shared, const Problem& problem,
            const std::string& schedule);

  const Plan& plan() const { return *plan_; }

  /// Whether a reduced value may have the top bit of its word set.
  bool fills_words() const { return fills_words_; }

  /// `allocate(like, bytes)` gives an array from a pool that is ordered on `stream`.
  void execute(nanobind::handle first, nanobind::handle second, nanobind::handle destination,
               nanobind::handle limbs, std::uintptr_t stream, const nanobind::callable& allocate,
               nanobind::handle like) const;

 private:
  void execute_on_host(const Call& call) const;

  std::shared_ptr<SharedContext> shared_;
  std::optional<Plan> plan_;
  bool fills_words_ = false;
};

}  // namespace nttforge
