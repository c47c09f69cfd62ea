#include "tools/tune/compile_pool.hpp"

#include <unistd.h>

#include <nlohmann/json.hpp>

#include "runtime/compilers/compiler.hpp"
#include "tools/tune/worker.hpp"

namespace nttforge {

CompilePool::CompilePool(std::vector<std::string> command, const Target& target, unsigned workers,
                         std::chrono::milliseconds patience)
    : command_(std::move(command)), control_(compare_kernel(target)), patience_(patience) {
  for (unsigned i = 0; i < workers; ++i)
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
}

CompilePool::~CompilePool() {
  for (std::jthread& thread : threads_) thread.request_stop();
}

std::shared_future<std::string> CompilePool::submit(Kernel kernel) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back({std::move(kernel), {}});
  submitted_.notify_one();
  return waiting_.back().code.get_future();
}

void CompilePool::drop_waiting() {
  const std::lock_guard lock(mutex_);
  for (Job& job : waiting_) job.code.set_value({});
  waiting_.clear();
}

std::size_t CompilePool::unfinished() {
  const std::lock_guard lock(mutex_);
  return waiting_.size() + running_;
}

void CompilePool::work(const std::stop_token& stop) {
  std::optional<Worker> worker;
  const auto compile = [&](const Kernel& kernel) {
    if (stop.stop_requested()) throw Mishap("the sweep is over");
    try {
      if (!worker) worker.emplace(command_);
      worker->send({kernel.name, kernel.source, kernel.wave, kernel.cu_mode});
      return from_binary(worker->receive(patience_, stop));
    } catch (const Error&) {
      worker.reset();
      throw;
    }
  };
  std::unique_lock lock(mutex_);
  while (submitted_.wait(lock, stop, [&] { return !waiting_.empty(); }) && !stop.stop_requested()) {
    Job job = std::move(waiting_.front());
    waiting_.pop_front();
    ++running_;
    lock.unlock();
    try {
      job.code.set_value(
          attempt_fairly([&] { return compile(job.kernel); }, [&] { compile(control_); }));
    } catch (const Error&) {
      job.code.set_exception(std::current_exception());
    }
    lock.lock();
    --running_;
  }
}

void serve_compiles(const Target& target) {
  // Behind the process that times kernels, which must never wait for a core.
  [[maybe_unused]] const int niceness = nice(5);
  const auto compiler = Compiler::of(target);
  serve([&](const nlohmann::json& request) {
    return as_binary(compiler->compile({.name = request.at(0),
                                        .source = request.at(1),
                                        .context = {},
                                        .wave = request.at(2),
                                        .cu_mode = request.at(3)}));
  });
}

}  // namespace nttforge
