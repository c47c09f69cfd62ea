// What the library costs the host, for the problem whose flags are the arguments: the first plan
// of a process, and `execute` beside its bare launches.
#include <chrono>

#include "tools/check/timer.hpp"
#include "tools/common/request.hpp"

namespace nttforge {
namespace {

double elapsed_ms(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

/// In bursts too short to fill the driver's queue, which would make the host wait for the device.
double microseconds_each(Queue& queue, const Action& enqueue) {
  constexpr int burst = 8;
  Samples samples;
  for (int round = 0; round < 31; ++round) {
    samples.add({elapsed_ms([&] {
                   for (int i = 0; i < burst; ++i) enqueue();
                 }) *
                 1000 / burst});
    queue.synchronize();
  }
  return samples.median();
}

void measure(const std::string& flags) {
  const Problem problem = problems_from(parse_flag_line(flags)).at(0);
  const auto engine = std::make_shared<Engine>(ContextOptions{}, Engine::DeviceUse::required);
  const Context gpu(engine);
  std::optional<Plan> plan;
  const double plan_ms = elapsed_ms([&] { plan = gpu.plan(problem); });
  print_line("plan     {:.1f} ms ({}, {} kernels compiled)", plan_ms, name_of(plan->source()),
             engine->cache().compilations());

  const Transform transform = Transform::of(problem);
  const Buffer in = gpu.allocate(plan->input_bytes());
  const Buffer out = gpu.allocate(plan->output_bytes());
  const Call call{
      .in = in.data(), .in2 = problem.op == Op::multiply ? in.data() : nullptr, .out = out.data()};
  const auto stream = engine->device()->create_stream();
  Queue queue = gpu.queue(stream.get());
  const double execute_us = microseconds_each(queue, [&] { queue.execute(*plan, call); });

  // The same kernels for one transform, with arguments that are ready and all point into `out`.
  const Schedule schedule = Schedule::parse(plan->schedule());
  const std::vector<Pass> passes = lower(transform.shape, engine->target(), schedule);
  const auto functions = engine->load(plan_kernels(transform.shape, engine->target(), schedule));
  const Route route = Route::of(transform.shape, passes, false);
  const Buffer tables = gpu.allocate(plan->table_bytes());
  const Extent& extent = transform.extent;
  const PassArguments::Data data{out.data(), extent.out_stride};
  PassArguments arguments{data,         data, data, data, 1,
                          extent.limbs, 1,    {},   {}};  // chains then do nothing
  arguments.limbs.fill({transform.limbs[0].modulus.words[0], tables.data()});
  const double launches_us = microseconds_each(queue, [&] {
    for (const Launch& launch : route.launches) {
      functions[launch.pass]->launch(
          stream.get(), {u32(passes[launch.pass].blocks(1)), extent.limbs}, &arguments);
    }
  });
  print_line("execute  {:.2f} us, of which its {} launches take {:.2f} us", execute_us,
             route.launches.size(), launches_us);
}

}  // namespace
}  // namespace nttforge

int main(int argc, char** argv) {
  try {
    nttforge::measure(nttforge::formatted("{}", fmt::join(argv + 1, argv + argc, " ")));
  } catch (const std::exception& error) {
    nttforge::report_text(error.what());
    return 1;
  }
}
