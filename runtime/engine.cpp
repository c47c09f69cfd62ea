#include "runtime/engine.hpp"

#include <future>

#include "runtime/digest.hpp"
#include "runtime/loaded_plan.hpp"

namespace nttforge {
namespace {

std::shared_ptr<Device> device_for(const ContextOptions& options, Engine::DeviceUse use) {
  if (const auto info = find_device(options.arch, options.device)) return open_device(*info);
  const Target target = Target::named(options.arch);
  if (!target.listed) Compiler::of(target);  // only the compiler can tell a new name from a wrong one
  if (use == Engine::DeviceUse::required) {
    fail<Error>("this machine has no {} device; `nttforge devices` lists what it has", target.arch);
  }
  return nullptr;
}

}  // namespace

Engine::Engine(const ContextOptions& options, DeviceUse use) : Engine(options, device_for(options, use)) {}

Engine::Engine(const ContextOptions& options, std::shared_ptr<Device> device)
    : settings_(Settings::of(options)),
      device_(std::move(device)),
      target_(Target::named(device_ ? device_->info().arch : options.arch)),
      cache_(target_, settings_),
      setup_stream_(device_ ? device_->create_stream() : nullptr) {}

Choice Engine::choose(const Transform& transform, std::string_view forced) const {
  return choose_schedule(transform, target_, device_ ? device_->info().model() : "", settings_, forced);
}

std::shared_ptr<Function> Engine::load_one(const Kernel& kernel) {
  const std::string key = digest(kernel.source);
  std::unique_lock lock(mutex_);
  std::erase_if(loaded_, [](const auto& entry) { return entry.second.expired(); });
  if (auto function = loaded_[key].lock()) return function;
  lock.unlock();
  auto function = device_->load(kernel, cache_.code(kernel));
  lock.lock();
  loaded_[key] = function;
  return function;
}

std::vector<std::shared_ptr<Function>> Engine::load(const std::vector<Kernel>& kernels) {
  std::vector<std::future<std::shared_ptr<Function>>> pending(kernels.size());
  std::ranges::transform(kernels, pending.begin(), [this](const Kernel& kernel) {
    return std::async(std::launch::async, [this, &kernel] { return load_one(kernel); });
  });
  std::vector<std::shared_ptr<Function>> functions(kernels.size());
  std::ranges::transform(pending, functions.begin(), [](auto& function) { return function.get(); });
  return functions;
}

std::shared_ptr<const LoadedPlan> Engine::plan(const Transform& transform, Choice choice) {
  std::vector<Kernel> kernels;
  for (const Pass& pass : lower(transform.shape, target_, choice.schedule)) {
    kernels.push_back(pass_kernel(transform.shape, target_, pass));
  }
  kernels.push_back(table_kernel(transform.shape.words, target_));
  return std::make_shared<LoadedPlan>(*this, transform, std::move(choice), load(kernels));
}

}  // namespace nttforge
