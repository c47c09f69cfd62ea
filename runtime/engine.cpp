#include "runtime/engine.hpp"

#include <nlohmann/json.hpp>

#include "generator/parallel.hpp"
#include "runtime/calibration.hpp"
#include "runtime/devices/discovery.hpp"
#include "runtime/digest.hpp"
#include "runtime/spot_check.hpp"
#include "runtime/system/files.hpp"
#include "tuning_db/tuning_db.hpp"

namespace nttforge {
namespace {

std::shared_ptr<Device> device_for(const ContextOptions& options, Engine::DeviceUse use) {
  const Warn warn = options.warn ? options.warn : [](const std::string&) {};
  if (const auto info = find_device(options.arch, options.device, warn)) return open_device(*info);
  const Target target = Target::named(options.arch);
  if (!target.listed)
    Compiler::of(target);  // only the compiler can tell a new name from a wrong one
  if (use == Engine::DeviceUse::required) {
    fail<Error>("this machine has no {} device; `nttforge devices` lists what it has", target.arch);
  }
  return nullptr;
}

Target target_for(std::string_view arch, const Device* device, const Settings& settings) {
  Target target = device != nullptr ? target_of(device->info()) : Target::named(arch);
  target.custom_templates = settings.custom_templates;
  if (device != nullptr) calibrate(target, device->info(), settings);
  return target;
}

}  // namespace

Engine::Engine(const ContextOptions& options, DeviceUse use)
    : Engine(options, device_for(options, use)) {}

Engine::Engine(const ContextOptions& options, std::shared_ptr<Device> device)
    : settings_(Settings::of(options)),
      device_(std::move(device)),
      target_(target_for(options.arch, device_.get(), settings_)),
      cache_(target_, settings_),
      setup_stream_(device_ ? device_->create_stream() : nullptr) {}

Engine::~Engine() {
  if (device_) device_->collect_from_graphs();
}

void Engine::warm_up() {
  if (target_.backend == Backend::host) return;
  on_threads(2, [&](u64 task) {
    try {
      if (task == 0) cache_.compiler();
      // HIP has no pool to keep open, and freeing its memory would wait for the device.
      if (task == 1 && target_.backend == Backend::cuda)
        pool_anchor_ = device_->allocate_internal(1);
    } catch (const Error&) {
      return;  // packed code needs no compiler, and a plan that needs either says so
    }
  });
}

std::string Engine::toolchain() {
  return formatted("nttforge {}+{}; {};{}", NTTFORGE_VERSION, templates_name_,
                   cache_.compiler().version(), device_ ? " " + device_->info().driver : "");
}

Target Engine::ceilings() const {
  Target own = target_;
  if (device_) {
    scale_to_card(own, device_->info());
    calibrate(own, device_->info(), settings_);
  }
  return own;
}

Target Engine::buildable_target() {
  const Compiler& compiler = cache_.compiler();
  if (const auto reason = compiler.objection_to(target_.wave_sizes.front())) throw Error(*reason);
  Target own = target_;
  std::erase_if(own.wave_sizes,
                [&](unsigned wave) { return compiler.objection_to(wave).has_value(); });
  return own;
}

Choice Engine::choose(const Transform& transform, std::string_view forced) {
  Choice first;
  try_choices(transform, forced, [&](const Choice& choice) { first = choice; });
  return first;
}

void Engine::try_choices(const Transform& transform, std::string_view forced,
                         const std::function<void(const Choice&)>& use) {
  if (!forced.empty()) return use({Schedule::parse(forced), Source::forced, "given by the caller"});
  std::vector<Choice> choices = stored_plans(transform.shape).choices(transform, settings_.warn);
  const std::size_t stored = choices.size();
  std::exception_ptr first_failure;
  std::vector<std::string> passed_over;
  for (std::size_t i = 0; i <= stored; ++i) {
    if (i == stored) choices.push_back(heuristic_choice(transform, target_, &cache_));
    Choice& choice = choices[i];
    if (i > 0) choice.reason += "; a better-founded plan did not work here";
    try {
      use(choice);
      for (const std::string& warning : passed_over) settings_.warn(warning);
      return;
    } catch (const OutOfMemory&) {
      throw;
    } catch (const Error& error) {
      if (!first_failure) first_failure = std::current_exception();
      passed_over.push_back(formatted("the plan \"{}\" ({}) is passed over: {}",
                                      choice.schedule.to_string(), choice.reason, error.what()));
    }
  }
  std::rethrow_exception(first_failure);
}

std::optional<PackedCode> Engine::packed_code(const Kernel& kernel, const std::string& key) const {
  const auto file = settings_.database_file(target_.arch);
  std::optional<PackedCode> packed;
  try {
    if (file) packed = TuningDb(*file, TuningDb::Access::read).code(key);
  } catch (const Error&) {
    return std::nullopt;  // the loader has warned of this file
  }
  if (!packed || digest(packed->bytes) == packed->code_digest) return packed;
  settings_.warn(formatted("the code of {} in {} is damaged", kernel.name, file->string()));
  return std::nullopt;
}

PackedCode Engine::code(const Kernel& kernel) {
  const std::string key = digest(kernel.source);
  std::optional<PackedCode> found = packed_code(kernel, key);
  if (!found) {
    const std::string bytes = cache_.code(kernel);
    found = PackedCode{key, bytes, digest(bytes), ""};
  }
  if (cache_.has_run(found->code_digest, model())) found->ran_on = model();
  return std::move(*found);
}

Kernel Engine::cached_kernel(const std::string& key, const std::function<Kernel()>& render) {
  const std::string text = cache_.text(templates_name_ + key, [&] {
    const Kernel kernel = render();
    const nlohmann::json members = std::tie(kernel.name, kernel.threads, kernel.lds_bytes,
                                            kernel.wave, kernel.cu_mode, kernel.awaits_input);
    return members.dump() + '\n' + kernel.source;
  });
  Kernel kernel;
  kernel.source = text.substr(text.find('\n') + 1);
  std::tie(kernel.name, kernel.threads, kernel.lds_bytes, kernel.wave, kernel.cu_mode,
           kernel.awaits_input) =
      nlohmann::json::parse(text.substr(0, text.find('\n')))
          .get<std::tuple<std::string, unsigned, unsigned, unsigned, bool, bool>>();
  return kernel;
}

std::shared_ptr<Function> Engine::load_one(const Kernel& kernel) {
  const std::string key = digest(kernel.source);
  return functions_.get(key, [&] {
    const PackedCode found = code(kernel);
    auto function = device_->load(kernel, found.bytes);
    const std::lock_guard lock(mutex_);
    Loaded& entry = loaded_[key];
    entry = {found.code_digest,
             found.ran_on == model() || (entry.has_run && entry.code_digest == found.code_digest)};
    return function;
  });
}

std::vector<std::shared_ptr<Function>> Engine::load(const std::vector<Kernel>& kernels) {
  std::vector<std::shared_ptr<Function>> functions(kernels.size());
  on_threads(kernels.size(), [&](u64 i) { functions[i] = load_one(kernels[i]); });
  return functions;
}

std::optional<std::string> Engine::check_first_use(const LoadedPlan& plan,
                                                   const std::vector<Kernel>& kernels) {
  std::unique_lock lock(mutex_);
  const auto entry = [&](const Kernel& kernel) -> Loaded& {
    return loaded_.at(digest(kernel.source));
  };
  if (std::ranges::all_of(kernels, [&](const Kernel& kernel) { return entry(kernel).has_run; }))
    return std::nullopt;
  lock.unlock();
  try {
    if (auto mismatch = spot_check(*this, plan, covering_input(plan.transform()))) return mismatch;
  } catch (const OutOfMemory& error) {
    settings_.warn(formatted("new code is used unchecked: {}", error.what()));
    return std::nullopt;
  }
  lock.lock();
  for (const Kernel& kernel : kernels) {
    entry(kernel).has_run = true;
    cache_.mark_run(entry(kernel).code_digest, model());
  }
  return std::nullopt;
}

std::shared_ptr<LoadedPlan> Engine::plan(const Transform& transform, Choice choice) {
  const std::vector<Pass> passes = lower(transform.shape, target_, choice.schedule);
  std::vector<Kernel> kernels(passes.size() + 1);
  LoadedKernels functions{std::vector<std::shared_ptr<Function>>(passes.size()), nullptr};
  on_threads(kernels.size(), [&](u64 i) {
    const bool is_pass = i < passes.size();
    const std::string part =
        is_pass
            ? formatted("{} {}", passes[i].start,
                        passes[i].schedule.to_string(true) + (passes[i].waits() ? " waits" : ""))
            : "tables";
    kernels[i] = cached_kernel(transform.shape.code_key() + ' ' + part, [&] {
      return is_pass ? pass_kernel(transform.shape, target_, passes[i])
                     : table_kernel(transform.shape.words, target_);
    });
    (is_pass ? functions.passes[i] : functions.fill) = load_one(kernels[i]);
  });
  auto loaded = std::make_shared<LoadedPlan>(*this, transform, choice, std::move(functions));
  const std::optional<std::string> mismatch = check_first_use(*loaded, kernels);
  if (!mismatch) return loaded;

  const Schedule wrong = choice.schedule;
  const std::string finding =
      formatted("\"{}\" gave a wrong result on {} ({})", wrong.to_string(), model(), *mismatch);
  for (PassSchedule& pass : choice.schedule.passes) pass.form = ArithmeticForm::portable;
  if (choice.schedule == wrong)
    fail<Error>("{}, with portable arithmetic too; please report this", finding);
  choice.reason = finding + ", so portable arithmetic is used; please report this";
  choice.demoted = true;
  settings_.warn(choice.reason);
  return plan(transform, std::move(choice));
}

CallSizes Engine::call_sizes(const Transform& transform, const Target& speeds, const Schedule& own,
                             bool is_forced) {
  // The CPU only checks results, and a forced schedule needs a twin only to list many limbs.
  if (!transform.calls_vary || target_.backend == Backend::host ||
      (is_forced && !transform.shape.rns))
    return {};
  const StoredPlans stored = stored_plans(transform.shape);
  return CallSizes::of(transform, speeds, own, [&](const Transform& sized) {
    const std::vector<Choice> choices =
        is_forced ? std::vector<Choice>{{own}} : stored.choices(sized);
    return choices.empty() ? heuristic_choice(sized, speeds, &cache_) : choices[0];
  });
}

std::vector<std::shared_ptr<const LoadedPlan>> Engine::plan_others(const Transform& transform,
                                                                   const CallSizes& sizes) {
  std::vector<std::shared_ptr<const LoadedPlan>> others(sizes.others.size());
  on_threads(others.size(), [&](u64 i) {
    const auto& [choice, listed_items] = sizes.others[i];
    Transform listing = transform;
    listing.shape.listed_items = listed_items;
    try {
      others[i] = plan(listing, choice);
    } catch (const Error& error) {
      settings_.warn(formatted("some sizes of call do without the plan \"{}\": {}",
                               choice.schedule.to_string(), error.what()));
    }
  });
  return others;
}

std::shared_ptr<const LoadedPlan> Engine::plan(const Transform& transform,
                                               std::string_view forced) {
  std::shared_ptr<LoadedPlan> loaded;
  const auto load_all = [&](const Choice& choice) {
    CallSizes sizes;
    std::vector<std::shared_ptr<const LoadedPlan>> others;
    on_threads(transform.calls_vary ? 2 : 1, [&](u64 task) {
      if (task == 0) return void(loaded = plan(transform, choice));
      sizes = call_sizes(transform, target_, choice.schedule, !forced.empty());
      others = plan_others(transform, sizes);
    });
    loaded->add_others(std::move(sizes), std::move(others));
  };
  try {
    try_choices(transform, forced, load_all);
  } catch (const NotInstalled& no_compiler) {
    const auto file = settings_.database_file(target_.arch);
    fail<Error>(
        "there is no compiler ({}), and {} has no code for {}: add that problem with `nttforge db "
        "pack`",
        no_compiler.what(), file ? file->string() : "the database folder", transform.describe());
  }
  return loaded;
}

}  // namespace nttforge
