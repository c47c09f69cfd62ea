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
  /// One for each problem and its schedule, made side by side.
  static std::vector<ArrayPlan> of(const std::shared_ptr<SharedContext>& shared,
                                   const std::vector<std::pair<Problem, std::string>>& wanted);

  const Plan& plan() const { return *plan_; }

  /// Whether a reduced value may have the top bit of its word set.
  bool fills_words() const { return fills_words_; }

  /// Where a call's work goes. `allocate(like, bytes)` gives an array from a pool that is ordered
  /// on `stream`.
  struct Venue {
    std::uintptr_t stream;
    const nanobind::callable& allocate;
    nanobind::handle like;
  };

  /// `shift` is None, or an integer.
  void execute(nanobind::handle first, nanobind::handle second, nanobind::handle destination,
               nanobind::handle limbs, nanobind::handle shift, const Venue& venue) const;

  /// Each item is a tuple of a limb, an input, an output, and a second input or None.
  void execute_items(const nanobind::list& items, nanobind::handle shift, const Venue& venue) const;

 private:
  struct Arrays;

  Arrays read(nanobind::handle first, nanobind::handle second, nanobind::handle destination,
              std::optional<u64> limbs) const;
  void submit(Call call, bool has_host_data, nanobind::handle shift, const Venue& venue) const;
  void execute_on_host(const Call& call, std::uintptr_t stream) const;

  std::shared_ptr<SharedContext> shared_;
  std::optional<Plan> plan_;
  bool fills_words_ = false;
};

}  // namespace nttforge
