#pragma once

#include <map>

#include "runtime/call_sizes.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/shared_things.hpp"

namespace nttforge {

class Tables;

struct LoadedKernels {
  std::vector<std::shared_ptr<Function>> passes;
  std::shared_ptr<Function> fill;  ///< Of the tables.
};

/// What a Context is made of: a target, its code and plans and, unless only those are wanted, a
/// device.
class Engine {
 public:
  enum class DeviceUse { required, if_present };

  Engine(const ContextOptions& options, DeviceUse use);
  Engine(const ContextOptions& options, std::shared_ptr<Device> device);
  ~Engine();

  const Target& target() const { return target_; }

  /// The target with the speeds of this very card, for floors. Schedules do not depend on it.
  Target ceilings() const;

  const Settings& settings() const { return settings_; }
  CodeCache& cache() { return cache_; }

  SharedThings<const Tables>& tables() { return tables_; }

  /// Does what the first plan would otherwise have to do for all that follow.
  void warm_up();

  /// Null if the card is not in this machine.
  const std::shared_ptr<Device>& device() const { return device_; }

  /// DeviceInfo::model, or empty.
  std::string model() const { return device_ ? device_->info().model() : ""; }

  /// The generator, the compiler and, with a device, its driver.
  std::string toolchain();

  /// For filling tables and checking code, away from the caller's streams.
  Stream setup_stream() const { return setup_stream_.get(); }

  /// The target without the wave sizes that its compiler gets wrong. Throws Error if that leaves
  /// out the usual one.
  Target buildable_target();

  StoredPlans stored_plans(const Shape& shape) const {
    return {shape, target_, model(), settings_};
  }

  /// What a plan with the schedule `own` holds for calls of other sizes, on a card of these
  /// `speeds`.
  CallSizes call_sizes(const Transform& transform, const Target& speeds, const Schedule& own,
                       bool is_forced = false);

  /// The `forced` text, else the best stored schedule, else the heuristic's.
  Choice choose(const Transform& transform, std::string_view forced = {});

  /// Calls `use` on those schedules in turn, until it throws no Error, and warns of each that it
  /// passes over. If none will do it throws the first one's error.
  void try_choices(const Transform& transform, std::string_view forced,
                   const std::function<void(const Choice&)>& use);

  /// From a packed database, else from the cache, else from the compiler.
  PackedCode code(const Kernel& kernel);

  /// Gets the code in parallel. Plans with equal kernels share them.
  std::vector<std::shared_ptr<Function>> load(const std::vector<Kernel>& kernels);

  /// Code that has never run on this model of device is checked first. If it fails, the plan
  /// takes the portable arithmetic instead, with a warning.
  std::shared_ptr<LoadedPlan> plan(const Transform& transform, Choice choice);

  /// The plans of `sizes`, side by side. One that does not work is null, with a warning.
  std::vector<std::shared_ptr<const LoadedPlan>> plan_others(const Transform& transform,
                                                             const CallSizes& sizes);

  /// With the first of the choices that compiles, loads and passes that check. If its calls may
  /// vary, it holds schedules for the other sizes too.
  std::shared_ptr<const LoadedPlan> plan(const Transform& transform, std::string_view forced = {});

 private:
  struct Loaded {
    std::string code_digest;
    bool has_run = false;
  };

  std::optional<PackedCode> packed_code(const Kernel& kernel, const std::string& key) const;

  /// Rendering takes longer than all the rest of making a plan whose code is cached. The result has
  /// no context.
  Kernel cached_kernel(const std::string& key, const std::function<Kernel()>& render);

  std::shared_ptr<Function> load_one(const Kernel& kernel);
  std::optional<std::string> check_first_use(const LoadedPlan& plan,
                                             const std::vector<Kernel>& kernels);

  Settings settings_;
  std::shared_ptr<Device> device_;
  Target target_;
  CodeCache cache_;
  std::shared_ptr<void> setup_stream_;
  std::string templates_name_ = settings_.templates_name();
  std::shared_ptr<void> pool_anchor_;  ///< Keeps the first step of the memory pool mapped.
  SharedThings<Function> functions_;
  SharedThings<const Tables> tables_;
  std::mutex mutex_;
  std::map<std::string, Loaded> loaded_;  ///< By the digest of the source.
};

}  // namespace nttforge
