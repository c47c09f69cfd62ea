#include "tools/explain/description.hpp"

#include "generator/lowering/route.hpp"
#include "generator/parallel.hpp"
#include "generator/search/floor.hpp"
#include "tools/common/staleness.hpp"
#include "tools/explain/launch_totals.hpp"
#include "tools/explain/profiler.hpp"

namespace nttforge {
namespace {

using nlohmann::ordered_json;

/// The busiest resource, unless even that one is idle half the time.
std::string bound_of(const Estimate& cost) {
  const auto* const busiest = std::ranges::max_element(cost.busy_ms);
  return *busiest < cost.milliseconds / 2 ? "latency"
                                          : name_of(Resource(busiest - cost.busy_ms.begin()));
}

ordered_json describe_legs(const Pass& pass) {
  ordered_json legs = ordered_json::array();
  for (const Leg& leg : pass.legs) {
    std::vector<u64> radices;
    for (const Phase& phase : leg.tile.phases) {
      if (phase.stage) radices.push_back(pow2(phase.stage->bits));
    }
    const u64 points = pow2(unsigned(leg.tile.transformed.size()));
    legs.push_back({{"points", points},
                    {"columns", u64{pass.schedule.threads} * pass.schedule.elements / points},
                    {"radices", radices}});
  }
  return legs;
}

ordered_json describe_instructions(const InstructionCounts& counts) {
  ordered_json description{{"total", counts.total}};
  if (!counts.has_mix()) return description;
  for (const InstructionKind kind : values_of<InstructionKind>())
    description[name_of(kind)] = counts.by_kind.at(std::size_t(kind));
  return description;
}

ordered_json describe_kernel(Engine& engine, const Transform& transform, const Pass& pass) {
  const Target& target = engine.target();
  const Kernel kernel = pass_kernel(transform.shape, target, pass);
  const std::string code = engine.code(kernel).bytes;
  const Resources resources = engine.cache().compiler().resources(code);
  const Estimate cost = estimate(transform, target, pass, resources);
  const Work work = Work::of(transform, target, pass);
  const LaunchTotals totals = LaunchTotals::of(transform, target, pass);
  const double resident_threads = cost.resident_blocks * std::max(kernel.threads, kernel.wave);
  ordered_json description{
      {"name", kernel.name},
      {"schedule", pass.schedule.to_string()},
      {"legs", describe_legs(pass)},
      {"launches", totals.launches},
      {"blocks",
       pass.blocks(transform.extent.batch) * pass.planes(transform.shape, transform.extent)},
      {"threads", kernel.threads},
      {"registers", resources.registers},
      {"lds_bytes", kernel.lds_bytes},
      {"scratch_bytes", resources.scratch_bytes},
      {"resident_blocks", cost.resident_blocks},
      {"occupancy", resident_threads / target.threads_per_unit},
      {"lds_layout", name_of(pass.schedule.lds)},
      {"exchanges", u64(work.exchanges * double(pow2(pass.first().tile.loop_bits)))},
      {"bank_conflicts", work.bank_conflicts},
      {"data_bytes", cost.bytes},
      {"table_bytes", pass.table_bytes * pass.planes(transform.shape, transform.extent)},
      {"per_launch",
       {{"waves", totals.waves},
        {"dram_bytes", totals.dram_bytes},
        {"lds_wavefronts", totals.lds_wavefronts},
        {"lds_conflicts", totals.lds_conflicts}}},
      {"bound", bound_of(cost)},
      {"estimated_ms", cost.milliseconds}};
  for (const Resource resource : values_of<Resource>())
    description[formatted("estimated_{}_ms", name_of(resource))] =
        cost.busy_ms.at(std::size_t(resource));
  if (const auto counts = engine.cache().compiler().instructions(kernel, code)) {
    description["instructions"] = describe_instructions(*counts);
    description["per_launch"]["wave_instructions"] = u64(totals.text_runs * counts->total);
  }
  if (const auto& mix = resources.instructions) {
    const Target listed = Target::named(target.arch);  // so that it is the same on every machine
    const double multiply_cycles = listed.adds_per_clock / listed.multiplies_per_clock;
    description["cycles_per_element"] =
        (mix->adds + multiply_cycles * mix->multiplies) / pass.schedule.elements;
    description["stall_cycles_per_element"] = resources.stall_cycles / pass.schedule.elements;
  }
  return description;
}

ordered_json describe_choice(Engine& engine, const Request& request, const Transform& transform,
                             Choice choice) {
  if (Staleness staleness(engine); choice.record && staleness.is_stale(*choice.record)) {
    choice.reason +=
        "; due for a retune, since that was with " +
        (staleness.has_other_tools(*choice.record) ? choice.record->toolchain : "other code");
  }
  const std::vector<Pass> passes = lower(transform.shape, engine.target(), choice.schedule);
  std::vector<ordered_json> kernels(passes.size());
  on_threads(passes.size(),
             [&](u64 i) { kernels[i] = describe_kernel(engine, transform, passes[i]); });
  double milliseconds = 0;
  for (const ordered_json& kernel : kernels) milliseconds += kernel["estimated_ms"].get<double>();
  const auto workspace = [&](bool in_place) {
    const Route route = Route::of(transform.shape, passes, in_place);
    Extent slice = transform.extent;
    slice.batch = route.slice(transform.shape, slice, in_place);
    return route.workspace_bytes(transform.shape, slice);
  };
  const Floor floor = Floor::of(transform, engine.ceilings());
  return {{"problem", transform.describe()},
          {"arch", engine.target().arch},
          {"floor_ms", floor.milliseconds()},
          {"floor_memory_ms", floor.memory_ms},
          {"floor_arithmetic_ms", floor.arithmetic_ms},
          {"schedule", choice.schedule.to_string()},
          {"source", name_of(choice.source)},
          {"reason", choice.reason},
          {"workspace_bytes", workspace(false)},
          {"in_place_workspace_bytes",
           transform.shape.can_work_in_place() ? ordered_json(workspace(true)) : ordered_json()},
          {"estimated_ms", milliseconds},
          {"kernels", kernels},
          {"profiler_commands", profiler_commands(request, engine.target(), choice.schedule)}};
}

}  // namespace

ordered_json describe_plan(Engine& engine, const Request& request, const Transform& transform,
                           std::string_view forced) {
  ordered_json description;
  engine.try_choices(transform, forced, [&](const Choice& choice) {
    description = describe_choice(engine, request, transform, choice);
  });
  return description;
}

}  // namespace nttforge
