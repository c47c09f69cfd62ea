#include <future>
#include <nlohmann/json.hpp>

#include "generator/lowering/route.hpp"
#include "runtime/engine.hpp"
#include "tools/cli/commands.hpp"

namespace nttforge {
namespace {

using nlohmann::ordered_json;

ordered_json describe_kernel(Engine& engine, const Transform& transform, const Pass& pass) {
  const Kernel kernel = pass_kernel(transform.shape, engine.target(), pass);
  const Resources resources = engine.cache().compiler().resources(engine.code(kernel).bytes);
  const Estimate cost = estimate(transform, engine.target(), pass, resources);
  ordered_json description{{"name", kernel.name},
                           {"schedule", pass.schedule.to_string()},
                           {"blocks", pass.tiles(transform.extent.batch) * transform.extent.limbs},
                           {"threads", kernel.threads},
                           {"registers", resources.registers},
                           {"lds_bytes", kernel.lds_bytes},
                           {"scratch_bytes", resources.scratch_bytes},
                           {"resident_blocks", cost.resident_blocks},
                           {"bank_conflicts", cost.bank_conflicts},
                           {"data_bytes", cost.bytes},
                           {"table_bytes", pass.table_bytes * transform.extent.limbs},
                           {"estimated_ms", cost.milliseconds},
                           {"estimated_memory_ms", cost.busy_ms[0]},
                           {"estimated_arithmetic_ms", cost.busy_ms[2]}};
  if (const auto& mix = resources.instructions) {
    const double multiply_cycles =
        engine.target().adds_per_clock / engine.target().multiplies_per_clock;
    description["cycles_per_element"] =
        (mix->adds + multiply_cycles * mix->multiplies) / pass.schedule.elements;
  }
  return description;
}

void print_kernel(const ordered_json& kernel) {
  const auto text = [&](const char* key) { return kernel[key].get<std::string>(); };
  const auto count = [&](const char* key) { return kernel[key].get<u64>(); };
  const auto time = [&](const char* key) { return kernel[key].get<double>(); };
  print_line("\n{}\n  schedule   {}", text("name"), text("schedule"));
  print_line("  launch     {} blocks of {} threads, {} at a time on each unit", count("blocks"),
             count("threads"), count("resident_blocks"));
  print_line("  resources  {} registers, {} of LDS, {} of scratch", count("registers"),
             size_text(count("lds_bytes")), size_text(count("scratch_bytes")));
  if (kernel.contains("cycles_per_element"))
    print_line("  issue      {:.0f} cycles of vector instructions for each element",
               time("cycles_per_element"));
  print_line("  LDS        {}", count("bank_conflicts") == 1
                                    ? "no bank conflicts"
                                    : formatted("{}-way bank conflicts", count("bank_conflicts")));
  print_line("  memory     {} of data, {} of tables", size_text(count("data_bytes")),
             size_text(count("table_bytes")));
  print_line("  estimate   {:.3g} ms (memory alone {:.3g}, arithmetic alone {:.3g})",
             time("estimated_ms"), time("estimated_memory_ms"), time("estimated_arithmetic_ms"));
}

}  // namespace

int explain_command(const Request& request, bool as_json) {
  const Transform transform = request.transform();
  Engine engine(request.context, Engine::DeviceUse::if_present);
  Choice choice = engine.choose(transform, request.schedule);
  if (engine.is_outdated(choice.toolchain))
    choice.reason += "; due for a retune, since that was with " + choice.toolchain;
  const std::vector<Pass> passes = lower(transform.shape, engine.target(), choice.schedule);
  std::vector<std::future<ordered_json>> pending(passes.size());
  std::ranges::transform(passes, pending.begin(), [&](const Pass& pass) {
    return std::async(std::launch::async, describe_kernel, std::ref(engine), std::cref(transform),
                      std::cref(pass));
  });
  ordered_json kernels = ordered_json::array();
  for (auto& kernel : pending) kernels.push_back(kernel.get());
  const auto workspace = [&](bool in_place) {
    return Route::of(transform.shape, passes, in_place)
        .workspace_bytes(transform.shape, transform.extent);
  };

  if (as_json) {
    const ordered_json plan{{"problem", transform.describe()},
                            {"arch", engine.target().arch},
                            {"schedule", choice.schedule.to_string()},
                            {"source", name_of(choice.source)},
                            {"reason", choice.reason},
                            {"workspace_bytes", workspace(false)},
                            {"in_place_workspace_bytes", workspace(true)},
                            {"kernels", kernels}};
    print_text(plan.dump(2, ' ', false, ordered_json::error_handler_t::replace));
    return 0;
  }
  print_line("problem    {} on {}", transform.describe(), engine.target().arch);
  print_line("schedule   {}", choice.schedule.to_string());
  print_line("source     {} ({})", name_of(choice.source), choice.reason);
  print_line("workspace  {} out of place, {} in place", size_text(workspace(false)),
             size_text(workspace(true)));
  for (const ordered_json& kernel : kernels) print_kernel(kernel);
  return 0;
}

}  // namespace nttforge
