// Usage: nttforge_stress [SECONDS [SEED [THREADS]]]
// Uses the library as a busy CUDA program does, and checks every output word. It calls the C
// interface alone, so LD_LIBRARY_PATH can point it at another release.
#include <dlfcn.h>
#include <nttforge/nttforge.h>

#include <random>

#include "generator/parallel.hpp"
#include "generator/problem/flags.hpp"
#include "generator/reference/reference.hpp"

namespace nttforge {
namespace {

using Handle = std::shared_ptr<void>;
using Clock = std::chrono::steady_clock;

constexpr int skipped = 77;
constexpr std::size_t jobs_at_once = 3;
constexpr unsigned non_blocking = 1;
constexpr int thread_local_capture = 1;
constexpr u64 most_bytes = 16 << 20;
constexpr auto hang_time = std::chrono::seconds(30);
auto* const per_thread_stream = reinterpret_cast<void*>(2);  // NOLINT(*-int-to-ptr)

[[noreturn]] void stop(const std::string& reason) {
  std::puts(("FAILED: " + reason).c_str());
  std::fflush(stdout);
  std::_Exit(1);
}

template <class... Args>
int try_cuda(const char* name, Args... args) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_NOW);
  return driver != nullptr ? reinterpret_cast<int (*)(Args...)>(dlsym(driver, name))(args...) : -1;
}

template <class... Args>
void cuda(const char* name, Args... args) {
  if (const int status = try_cuda(name, args...); status != 0)
    stop(formatted("{} gave {}", name, status));
}

template <class... Args>
Handle make(const char* create, const char* destroy, Args... args) {
  void* handle = nullptr;
  cuda(create, &handle, args...);
  return {handle, [destroy](void* made) { cuda(destroy, made); }};
}

Handle new_stream() { return make("cuStreamCreate", "cuStreamDestroy_v2", non_blocking); }
Handle new_buffer(u64 bytes) { return make("cuMemAlloc_v2", "cuMemFree_v2", bytes); }

template <class Function, class... Args>
void ntt(Function function, Args... args) {
  nttforge_error error;
  if (function(args..., &error) != NTTFORGE_OK) stop(error.message);
}

using SharedPlan = std::shared_ptr<nttforge_plan>;

/// A problem, with operands and the right output for each of the jobs that run at once.
struct Case {
  Case(const char* flags, const char* own_schedule, bool is_in_place)
      : transform(Transform::of(problems_from(parse_flag_line(flags))[0])),
        schedule(own_schedule),
        in_place(is_in_place) {
    const auto upload = [](const Words& words) {
      Handle buffer = words.size() > 0 ? new_buffer(words.size_bytes()) : nullptr;
      if (buffer) cuda("cuMemcpyHtoD_v2", buffer.get(), words.data(), words.size_bytes());
      return buffer;
    };
    for (std::size_t job = 0; job < jobs_at_once; ++job) {
      const Operands operands = Operands::random(transform, job);
      in.at(job) = upload(operands.in);
      in2.at(job) = upload(operands.in2);
      expected.at(job) = reference_output(transform, operands);
    }
    cuda("cuCtxSynchronize");
  }

  SharedPlan plan(nttforge_context* context) const {
    const Shape& shape = transform.shape;
    std::vector<u64> moduli;
    for (const Limb& limb : transform.limbs) moduli.push_back(limb.modulus.words[0]);
    nttforge_problem problem{};
    problem.size = sizeof problem;
    problem.log_n = shape.log_n;
    problem.op = u32(shape.op) + 1;
    problem.order = u32(shape.order) + 1;
    problem.lde_from = shape.from_evaluations ? NTTFORGE_FROM_EVALUATIONS : 0;
    problem.batch = transform.extent.batch;
    problem.moduli = moduli.data();
    problem.modulus_count = moduli.size();
    problem.schedule = schedule;
    nttforge_plan* made = nullptr;
    ntt(nttforge_plan_create, context, &problem, &made);
    return {made, nttforge_plan_destroy};
  }

  Transform transform;
  const char* schedule;
  bool in_place;
  std::array<Handle, jobs_at_once> in, in2;
  std::array<Words, jobs_at_once> expected;
};

/// One thread. Each round starts its jobs in one of several ways, and then checks them.
class User {
 public:
  User(nttforge_context* context, u64 seed) : context_(context), random_(seed) {
    for (Handle& out : outputs_) out = new_buffer(most_bytes);
    for (Handle& end : ends_) end = make("cuEventCreate", "cuEventDestroy_v2", 0U);
  }

  void round(const std::vector<Case>& cases, const std::vector<SharedPlan>& plans) {
    const std::size_t which = random_() % cases.size();
    case_ = &cases[which];
    // A plan of its own is destroyed with its work pending, or before its graphs run.
    SharedPlan plan = random_() % 8 == 0 ? case_->plan(context_) : plans[which];
    prepare();
    const u64 way = random_() % 4;
    way == 0 ? replay_beside_a_call(std::move(plan)) : call_directly(std::move(plan), way);
    for (std::size_t job = 0; job < jobs_at_once; ++job) check(job, way);
  }

 private:
  using SharedQueue = std::shared_ptr<nttforge_queue>;

  SharedQueue new_queue(void* stream) const {
    nttforge_queue* queue = nullptr;
    ntt(nttforge_queue_create, context_, stream, &queue);
    return {queue, nttforge_queue_destroy};
  }

  nttforge_call call_of(std::size_t job) const {
    nttforge_call call{};
    call.size = sizeof call;
    call.in = (case_->in_place ? outputs_ : case_->in).at(job).get();
    call.in2 = case_->in2.at(job).get();
    call.out = outputs_.at(job).get();
    return call;
  }

  void execute(const SharedQueue& queue, const SharedPlan& plan, std::size_t job) const {
    const nttforge_call call = call_of(job);
    ntt(nttforge_queue_execute, queue.get(), plan.get(), &call);
  }

  void prepare() const {
    for (std::size_t job = 0; job < jobs_at_once; ++job) {
      void* const out = outputs_.at(job).get();
      cuda("cuMemsetD8Async", out, poison, case_->transform.output_bytes(), own_.get());
      if (case_->in_place)
        cuda("cuMemcpyDtoDAsync_v2", out, case_->in.at(job).get(), case_->transform.input_bytes(),
             own_.get());
    }
    cuda("cuStreamSynchronize", own_.get());
  }

  /// On short-lived streams, the per-thread stream or the legacy one.
  void call_directly(SharedPlan&& given, u64 way) const {
    const SharedPlan plan = std::move(given);
    std::vector<SharedQueue> queues;  // these outlive their streams
    for (std::size_t job = 0; job < jobs_at_once; ++job) {
      const Handle short_lived = way == 1 || job == 1 ? new_stream() : nullptr;
      void* const stream = short_lived ? short_lived.get() : way == 2 ? per_thread_stream : nullptr;
      execute(queues.emplace_back(new_queue(stream)), plan, job);
      cuda("cuEventRecord", ends_.at(job).get(), stream);
    }
  }

  void replay_beside_a_call(SharedPlan&& given) {
    SharedPlan plan = std::move(given);
    SharedQueue queue = new_queue(own_.get());
    const nttforge_call sizes = call_of(0);
    ntt(nttforge_queue_reserve, queue.get(), plan.get(), &sizes);
    std::array<Handle, jobs_at_once> graphs;
    for (std::size_t job = 1; job < jobs_at_once; ++job) {
      cuda("cuStreamBeginCapture_v2", own_.get(), thread_local_capture);
      execute(queue, plan, job);
      void* graph = nullptr;
      cuda("cuStreamEndCapture", own_.get(), &graph);
      graphs.at(job) = make("cuGraphInstantiateWithFlags", "cuGraphExecDestroy", graph, u64{0});
      cuda("cuGraphDestroy", graph);
    }
    execute(queue, plan, 0);
    cuda("cuEventRecord", ends_[0].get(), own_.get());
    if (random_() % 2 == 0) {
      queue.reset();
      plan.reset();
    }
    for (std::size_t job = 1; job < jobs_at_once; ++job) {
      const Handle stream = new_stream();
      cuda("cuGraphLaunch", graphs.at(job).get(), stream.get());
      cuda("cuEventRecord", ends_.at(job).get(), stream.get());
    }
  }

  void check(std::size_t job, u64 way) const {
    const Words& expected = case_->expected.at(job);
    cuda("cuStreamWaitEvent", own_.get(), ends_.at(job).get(), 0U);
    cuda("cuMemcpyDtoHAsync_v2", pinned_.get(), outputs_.at(job).get(), expected.size_bytes(),
         own_.get());
    cuda("cuStreamSynchronize", own_.get());
    if (std::memcmp(pinned_.get(), expected.data(), expected.size_bytes()) != 0)
      stop(formatted("wrong words from {}, way {}", case_->transform.describe(), way));
  }

  nttforge_context* context_;
  std::mt19937_64 random_;
  const Case* case_ = nullptr;
  Handle own_ = new_stream();
  Handle pinned_ = make("cuMemHostAlloc", "cuMemFreeHost", most_bytes, 0U);
  std::array<Handle, jobs_at_once> outputs_, ends_;
};

u64 free_bytes() {
  u64 free = 0;
  u64 total = 0;
  cuda("cuMemGetInfo_v2", &free, &total);
  return free;
}

/// Returns the number of rounds.
u64 mix(const std::vector<Case>& cases, void* driver_context, u64 seconds, u64 seed, u64 threads) {
  nttforge_context* context = nullptr;
  ntt(nttforge_context_create, nullptr, &context);
  std::vector<SharedPlan> plans(cases.size());
  std::ranges::transform(cases, plans.begin(), [&](const Case& one) { return one.plan(context); });
  std::atomic<u64> rounds = 0;
  const auto end = Clock::now() + std::chrono::seconds(seconds);
  auto users = std::async(std::launch::async, [&] {
    on_threads(threads, [&](u64 thread) {
      cuda("cuCtxSetCurrent", driver_context);
      User user(context, seed * threads + thread);
      for (; Clock::now() < end; ++rounds) user.round(cases, plans);
    });
  });
  for (u64 seen = 0; users.wait_for(hang_time) != std::future_status::ready; seen = rounds) {
    if (rounds == seen) stop(formatted("it hangs after {} rounds", seen));
  }
  std::this_thread::sleep_for(std::chrono::milliseconds(100));  // the driver reports graphs late
  plans.clear();
  nttforge_context_destroy(context);
  return rounds;
}

int stress(u64 seconds, u64 seed, u64 threads) {
  void* driver_context = nullptr;
  if (try_cuda("cuInit", 0U) != 0) {
    std::puts("there is no CUDA device");
    return skipped;
  }
  cuda("cuDevicePrimaryCtxRetain", &driver_context, 0);
  cuda("cuCtxSetCurrent", driver_context);
  std::vector<Case> cases;
  cases.emplace_back("--log-n 16 --batch 32 --order nr", "4,4+4,4 lag=64", false);
  cases.emplace_back("--log-n 18 --batch 8", "4,3+4 lag=32 early / 3,4", true);
  cases.emplace_back("--modulus-bits 60 --limbs 16 --log-n 14 --batch 4 --op multiply",
                     "3,3 / 4,4,4,4 / 3,3", false);
  cases.emplace_back("--log-n 16 --batch 16 --op lde --lde-from evaluations --order nr",
                     "4,4+4,4 lag=32 / 4,4+4,4 lag=32", false);

  // The driver keeps some memory of its own once it has seen threads, streams and graphs.
  mix(cases, driver_context, std::min<u64>(seconds, 3), ~seed, threads);
  const u64 before = free_bytes();
  const u64 rounds = mix(cases, driver_context, seconds, seed, threads);
  const u64 after = free_bytes();
  std::puts(formatted("nttforge {}: {} outputs are right; free memory went from {} to {} MiB",
                      nttforge_version(), rounds * jobs_at_once, before >> 20, after >> 20)
                .c_str());
  constexpr u64 least_leak = 32 << 20;  // the library's pool grows by no less
  if (after + least_leak <= before) stop("memory has leaked");
  return 0;
}

}  // namespace
}  // namespace nttforge

int main(int argc, char** argv) {
  const auto argument = [&](int index, nttforge::u64 usual) {
    return index < argc ? std::strtoull(argv[index], nullptr, 10) : usual;
  };
  try {
    return nttforge::stress(argument(1, 60), argument(2, 1), argument(3, 16));
  } catch (const std::exception& error) {
    nttforge::stop(error.what());
  }
}
