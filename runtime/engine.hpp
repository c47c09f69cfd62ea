#pragma once

#include <map>

#include "runtime/code_cache.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/loader.hpp"

namespace nttforge {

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

  /// The `forced` text, else the best stored schedule, else the heuristic's.
  Choice choose(const Transform& transform, std::string_view forced = {}) const;

  /// Calls `use` on those schedules in turn, until it throws no Error, and warns of each that it
  /// passes over. If none will do it throws the first one's error.
  void try_choices(const Transform& transform, std::string_view forced,
                   const std::function<void(const Choice&)>& use) const;

  /// From a packed database, else from the cache, else from the compiler.
  PackedCode code(const Kernel& kernel);

  /// Gets the code in parallel. Plans with equal kernels share them.
  std::vector<std::shared_ptr<Function>> load(const std::vector<Kernel>& kernels);

  /// Code that has never run on this model of device is checked first. If it fails, the plan
  /// takes the portable arithmetic instead, with a warning.
  std::shared_ptr<const LoadedPlan> plan(const Transform& transform, Choice choice);

  /// With the first of the choices that compiles, loads and passes that check.
  std::shared_ptr<const LoadedPlan> plan(const Transform& transform, std::string_view forced = {});

 private:
  struct Loaded {
    std::weak_ptr<Function> function;
    std::string code_digest;
    bool has_run = false;
  };

  std::optional<PackedCode> packed_code(const Kernel& kernel, const std::string& key) const;
  std::shared_ptr<Function> load_one(const Kernel& kernel);
  std::optional<std::string> check_first_use(const LoadedPlan& plan,
                                             const std::vector<Kernel>& kernels);

  Settings settings_;
  std::shared_ptr<Device> device_;
  Target target_;
  CodeCache cache_;
  std::shared_ptr<void> setup_stream_;
  std::mutex mutex_;
  std::map<std::string, Loaded> loaded_;  ///< By the digest of the source.
};

}  // namespace nttforge
