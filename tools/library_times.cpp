// What a prover or an FHE library waits for. `plans` times the making of plans, `sizes` sets one
// plan for all sizes of call beside plans that were made for each, and `host` times LDEs of host
// memory.
#include <chrono>
#include <cmath>
#include <cstring>
#include <random>

#include "generator/parallel.hpp"
#include "generator/problem/flags.hpp"
#include "runtime/system/files.hpp"
#include "tools/check/gates.hpp"
#include "tools/check/timer.hpp"
#include "tools/common/console.hpp"

namespace nttforge {
namespace {

double median_ms(unsigned runs, const Action& action) {
  Samples samples;
  while (samples.size() < runs) {
    const auto start = std::chrono::steady_clock::now();
    action();
    samples.add({std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
                     .count()});
  }
  return samples.median();
}

Problem plonky3_lde(unsigned log_n, Batch width) {
  return {.field = koalabear,
          .log_n = log_n,
          .batch = width,
          .op = Op::lde,
          .convention = Convention::plonky3};
}

void time_plans(const std::string& name, const std::vector<Problem>& problems) {
  const TemporaryFolder cache;
  const auto time = [&] {
    const Context gpu({.cache = cache.path()});
    std::vector<Plan> plans;
    return median_ms(1, [&] { plans = gpu.plans(problems); });
  };
  const double cold = time();
  print_line("{:<44} {:7.0f} ms with an empty cache, {:5.1f} ms in a new context", name, cold,
             time());
}

void time_all_plans() {
  Problem chunk = plonky3_lde(20, 4);
  chunk.shift_from = ShiftFrom::call;
  time_plans("A trace of 2^20 x 164 and two quotient chunks", {plonky3_lde(20, 164), chunk, chunk});
  std::vector<Problem> heights;
  for (unsigned log_n = 10; log_n <= 22; ++log_n) heights.push_back(plonky3_lde(log_n, 64));
  time_plans("13 heights of 64 columns", heights);
  time_plans(
      "A tuned LDE",
      {{.log_n = 24, .batch = 1, .op = Op::lde, .order = Order::nr, .shift = 7, .log_blowup = 3}});
  time_plans("An untuned LDE", {plonky3_lde(19, 77)});
  time_plans("An LDE with no batch", {plonky3_lde(20, {})});
  time_plans("40 limbs",
             {{.moduli = ntt_primes(60, 40, 16), .log_n = 16, .convention = Convention::seal}});
}

/// Five sizes at random for each of four plans.
void time_sizes(u64 seed) {
  const std::vector<std::pair<Problem, unsigned>> families{
      {plonky3_lde(18, {}), 9},
      {{.log_n = 13, .order = Order::nr}, 13},
      {{.field = babybear, .log_n = 19, .op = Op::inverse, .order = Order::rn}, 8},
      {{.moduli = ntt_primes(60, 40, 16), .log_n = 16, .convention = Convention::seal}, 4}};
  Engine engine({}, Engine::DeviceUse::required);
  std::mt19937_64 random(seed);
  const auto up_to = [&](double log_most) {
    return u64(std::exp2(std::uniform_real_distribution(0.0, log_most)(random)));
  };
  std::vector<Transform> sized;
  for (std::size_t i = 0; i < 5 * families.size(); ++i) {
    auto [problem, log_most] = families[i / 5];
    problem.batch = up_to(log_most);
    if (!problem.moduli.empty()) problem.moduli.resize(up_to(std::log2(41)));
    sized.emplace_back(Transform::of(problem)).calls_vary = false;
  }
  std::vector<std::array<std::shared_ptr<const LoadedPlan>, 2>> plans(sized.size());
  on_threads(plans.size(), [&](u64 i) {
    plans[i] = {engine.plan(sized[i]), engine.plan(Transform::of(families[i / 5].first))};
  });
  for (std::size_t i = 0; i < plans.size(); ++i) {
    Workbench bench(engine, sized[i], 1);
    Timer timer(bench);
    const std::array graphs{timer.record(Plan(plans[i][0]), 2), timer.record(Plan(plans[i][1]), 2)};
    std::array<Samples, 2> times;
    for (unsigned round = 0; round < 10; ++round)
      times.at(round % 2).add(timer.steady(graphs.at(round % 2), 3));
    check_latest_output(bench, 4);
    print_line("{:<72} {:8.4f} ms, and {:.2f} times that", sized[i].describe(), times[0].median(),
               times[1].median() / times[0].median());
  }
}

void time_host_lde(const Context& gpu, unsigned log_n, u64 width) {
  Problem problem = plonky3_lde(log_n, width);
  problem.field = babybear;
  const Plan plan = gpu.plan(problem);
  Queue queue = gpu.queue();
  const u64 in_bytes = plan.input_bytes();
  const u64 out_bytes = plan.output_bytes();
  const Buffer device_in = gpu.allocate(in_bytes);
  const Buffer device_out = gpu.allocate(out_bytes);
  const Buffer pinned = gpu.allocate_pinned(in_bytes + out_bytes);
  std::vector<std::byte> pageable(in_bytes + out_bytes);
  print_line("2^{} x {}", log_n, width);
  for (std::byte* const in : {static_cast<std::byte*>(pinned.data()), pageable.data()}) {
    std::byte* const out = in + in_bytes;
    std::memset(in, 1, in_bytes + out_bytes);
    const double copies = median_ms(5, [&] {
      queue.upload(device_in.data(), in, in_bytes);
      queue.execute(plan, {.in = device_in.data(), .out = device_out.data()});
      queue.download(out, device_out.data(), out_bytes);
    });
    print_line(
        "  {:<9} upload, execute and download {:5.1f} ms; execute_host {:5.1f}, and {:5.1f} in "
        "place",
        in == pageable.data() ? "pageable:" : "pinned:", copies,
        median_ms(7, [&] { queue.execute_host(plan, {.in = in, .out = out}); }),
        median_ms(7, [&] { queue.execute_host(plan, {.in = out, .out = out}); }));
  }
}

}  // namespace
}  // namespace nttforge

int main(int count, char** arguments) try {
  using namespace nttforge;
  const std::string_view what = count >= 2 ? arguments[1] : "";
  if (what != "plans" && what != "sizes" && what != "host")
    fail("give `plans`, `sizes [SEED]` or `host`");
  if (what == "sizes") time_sizes(count > 2 ? parse_count(arguments[2], "the seed", ~u64{0}) : 1);
  const Context gpu;
  if (what == "plans") time_all_plans();
  if (what == "host") time_host_lde(gpu, 20, 164);
  if (what == "host") time_host_lde(gpu, 16, 2633);
} catch (const std::exception& error) {
  nttforge::report_text(error.what());
  return 1;
}
