#pragma once

#include <map>

#include "runtime/code_cache.hpp"
#include "runtime/devices/device.hpp"
#include "runtime/loader.hpp"

namespace nttforge {

/// What a Context is made of: a target, its code and plans and, unless only those are wanted, a device.
class Engine {
 public:
  enum class DeviceUse { required, if_present };

  Engine(const ContextOptions& options, DeviceUse use);
  Engine(const ContextOptions& options, std::shared_ptr<Device> device);

  const Target& target() const { return target_; }
  const Settings& settings() const { return settings_; }
  CodeCache& cache() { return cache_; }

  /// Null if the card is not in this machine.
  const std::shared_ptr<Device>& device() const { return device_; }

  /// For filling tables, away from the caller's streams.
  Stream setup_stream() const { return setup_stream_.get(); }

  Choice choose(const Transform& transform, std::string_view forced = {}) const;

  /// Compiles what is not cached, in parallel. Plans with equal kernels share them.
  std::vector<std::shared_ptr<Function>> load(const std::vector<Kernel>& kernels);

  std::shared_ptr<const LoadedPlan> plan(const Transform& transform, Choice choice);

 private:
  std::shared_ptr<Function> load_one(const Kernel& kernel);

  Settings settings_;
  std::shared_ptr<Device> device_;
  Target target_;
  CodeCache cache_;
  std::shared_ptr<void> setup_stream_;
  std::mutex mutex_;
  std::map<std::string, std::weak_ptr<Function>> loaded_;
};

}  // namespace nttforge
