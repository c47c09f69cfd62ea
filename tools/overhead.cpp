// What the library costs the host, for the problem whose flags are the arguments: the first plan
// of a process, and `execute` beside its bare launches.
#include <chrono>

#include "tools/check/timer.hpp"
#include "tools/common/request.hpp"

namespace nttforge {
namespace {

constexpr int rounds = 61;

double elapsed_ms(const Action& action) {
  const auto start = std::chrono::steady_clock::now();
  action();
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

/// In a burst too short to fill the driver's queue, which would make the host wait for the device.
double microseconds_each(Queue& queue, const Action& enqueue) {
  constexpr int burst = 8;
  const double milliseconds = elapsed_ms([&] {
    for (int i = 0; i < burst; ++i) enqueue();
  });
  queue.synchronize();
  return milliseconds * 1000 / burst;
}

/// A pass's kernel that notes its launches down in place of making them.
class NotedFunction final : public Function {
 public:
  NotedFunction(std::shared_ptr<Function> kernel, std::vector<Action>& launches)
      : kernel_(std::move(kernel)), launches_(launches) {}

  void launch(Stream stream, Grid grid, const void* arguments) const override {
    launches_.emplace_back(
        [this, stream, grid, kept = *static_cast<const PassArguments*>(arguments)] {
          kernel_->launch(stream, grid, &kept);
        });
  }

 private:
  std::shared_ptr<Function> kernel_;
  std::vector<Action>& launches_;
};

void measure(const std::string& flags) {
  const Problem problem = problems_from(parse_flag_line(flags)).at(0);
  const auto engine = std::make_shared<Engine>(ContextOptions{}, Engine::DeviceUse::required);
  engine->warm_up();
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

  // The very launches of that call, with their arguments ready.
  std::vector<Action> launches;
  LoadedKernels functions{engine->load(pass_kernels(transform.shape, engine->target(),
                                                    Schedule::parse(plan->schedule()))),
                          engine->load({table_kernel(transform.shape.words, engine->target())})[0]};
  for (auto& function : functions.passes)
    function = std::make_shared<NotedFunction>(function, launches);
  const Plan noted(std::make_shared<LoadedPlan>(
      *engine, transform, Choice{Schedule::parse(plan->schedule())}, functions));
  queue.execute(noted, call);
  const auto launch_all = [&] {
    for (const Action& launch : launches) launch();
  };

  // By turns, since the cost of a launch drifts by more than the difference.
  Samples execute_us;
  Samples launches_us;
  for (int round = 0; round < rounds; ++round) {
    execute_us.add({microseconds_each(queue, [&] { queue.execute(*plan, call); })});
    launches_us.add({microseconds_each(queue, launch_all)});
  }
  print_line("execute  {:.2f} us, of which its {} launches take {:.2f} us", execute_us.median(),
             launches.size(), launches_us.median());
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
