// Each function of nttforge.h, as one call of the C++ interface.
#include "generator/parallel.hpp"
#include "runtime/c_api/descriptors.hpp"

struct nttforge_context {
  nttforge::Context context;
  std::string arch = context.arch();
};

struct nttforge_plan {
  nttforge::Plan plan;
  std::string schedule = plan.schedule();
  std::string reason = plan.reason();
};

struct nttforge_queue {
  nttforge::Queue queue;
};

struct nttforge_buffer {
  nttforge::Buffer buffer;
};

namespace nttforge {
namespace {

template <class Work>
nttforge_status status_of(nttforge_error* error, const Work& work) noexcept {
  const auto finish = [error](nttforge_status status, std::string_view message) {
    if (error != nullptr)
      error->message[message.copy(error->message, sizeof error->message - 1)] = '\0';
    return status;
  };
  try {
    work();
    return finish(NTTFORGE_OK, "");
  } catch (const InvalidInput& failure) {
    return finish(NTTFORGE_INVALID_INPUT, failure.what());
  } catch (const OutOfMemory& failure) {
    return finish(NTTFORGE_OUT_OF_MEMORY, failure.what());
  } catch (const std::bad_alloc&) {
    return finish(NTTFORGE_OUT_OF_MEMORY, "not enough host memory");
  } catch (const std::exception& failure) {
    return finish(NTTFORGE_FAILED, failure.what());
  } catch (...) {
    return finish(NTTFORGE_FAILED, "a callback threw an exception");
  }
}

template <class Object>
Object& given(Object* pointer, std::string_view name) {
  if (pointer == nullptr) fail("`{}` is null", name);
  return *pointer;
}

template <class Handle, class Make>
nttforge_status create(Handle** result, nttforge_error* error, const Make& make) {
  return status_of(error, [&] {
    given(result, "the place for the handle") = nullptr;
    *result = new Handle{make()};
  });
}

template <class Work>
nttforge_status on_queue(nttforge_queue* queue, nttforge_error* error, const Work& work) noexcept {
  return status_of(error, [&] { work(given(queue, "queue").queue); });
}

nttforge_status submit(void (Queue::*method)(const Plan&, const Call&), nttforge_queue* queue,
                       const nttforge_plan* plan, const nttforge_call* call,
                       nttforge_error* error) {
  return on_queue(queue, error, [&](Queue& own) {
    std::vector<Item> items;
    (own.*method)(given(plan, "plan").plan, call_from(call, items));
  });
}

}  // namespace
}  // namespace nttforge

using namespace nttforge;

const char* nttforge_version() { return NTTFORGE_VERSION; }

nttforge_status nttforge_ntt_primes(uint32_t bits, uint32_t count, uint32_t log_n, uint64_t* primes,
                                    nttforge_error* error) {
  return status_of(
      error, [&] { std::ranges::copy(ntt_primes(bits, count, log_n), &given(primes, "primes")); });
}

nttforge_status nttforge_context_create(const nttforge_context_options* options,
                                        nttforge_context** context, nttforge_error* error) {
  return create(context, error, [&] { return Context(options_from(options)); });
}

const char* nttforge_context_arch(const nttforge_context* context) {
  return context != nullptr ? context->arch.c_str() : nullptr;
}

void nttforge_context_destroy(nttforge_context* context) { delete context; }

nttforge_status nttforge_plan_create(const nttforge_context* context,
                                     const nttforge_problem* problem, nttforge_plan** plan,
                                     nttforge_error* error) {
  return create(plan, error, [&] {
    const auto [wanted, schedule] = problem_from(given(problem, "problem"));
    return given(context, "context").context.plan(wanted, schedule);
  });
}

nttforge_status nttforge_plans_create(const nttforge_context* context,
                                      const nttforge_problem* const* problems, size_t count,
                                      nttforge_plan** plans, nttforge_error* error) {
  return status_of(error, [&] {
    if (count == 0) return;
    std::fill_n(&given(plans, "plans"), count, nullptr);
    std::vector<std::unique_ptr<nttforge_plan>> made(count);
    on_threads(count, [&](u64 i) {
      const auto [wanted, schedule] =
          problem_from(given((&given(problems, "problems"))[i], "problem"));
      made[i] = std::make_unique<nttforge_plan>(
          nttforge_plan{given(context, "context").context.plan(wanted, schedule)});
    });
    for (size_t i = 0; i < count; ++i) plans[i] = made[i].release();
  });
}

nttforge_status nttforge_plan_describe(const nttforge_plan* plan, const nttforge_call* call,
                                       nttforge_plan_info* info, nttforge_error* error) {
  return status_of(error, [&] {
    const Plan& own = given(plan, "plan").plan;
    std::vector<Item> items;
    const Call sizes = call_from(call, items);
    write_info({.size = 0,
                .input_bytes = own.input_bytes(sizes),
                .output_bytes = own.output_bytes(sizes),
                .workspace_bytes = own.workspace_bytes(sizes),
                .table_bytes = own.table_bytes(),
                .word_bytes = own.dimensions().word_bytes,
                .source = u32(own.source()) + 1,
                .schedule = plan->schedule.c_str(),
                .reason = plan->reason.c_str()},
               given(info, "info"));
  });
}

void nttforge_plan_destroy(nttforge_plan* plan) { delete plan; }

nttforge_status nttforge_queue_create(const nttforge_context* context, void* stream,
                                      nttforge_queue** queue, nttforge_error* error) {
  return create(queue, error, [&] { return given(context, "context").context.queue(stream); });
}

nttforge_status nttforge_queue_execute(nttforge_queue* queue, const nttforge_plan* plan,
                                       const nttforge_call* call, nttforge_error* error) {
  return submit(&Queue::execute, queue, plan, call, error);
}

nttforge_status nttforge_queue_execute_host(nttforge_queue* queue, const nttforge_plan* plan,
                                            const nttforge_call* call, nttforge_error* error) {
  return submit(&Queue::execute_host, queue, plan, call, error);
}

nttforge_status nttforge_queue_reserve(nttforge_queue* queue, const nttforge_plan* plan,
                                       const nttforge_call* call, nttforge_error* error) {
  return submit(&Queue::reserve, queue, plan, call, error);
}

nttforge_status nttforge_queue_use_workspace(nttforge_queue* queue, void* memory, uint64_t bytes,
                                             nttforge_error* error) {
  return on_queue(queue, error, [&](Queue& own) { own.use_workspace(memory, bytes); });
}

nttforge_status nttforge_queue_upload(nttforge_queue* queue, void* to, const void* from,
                                      uint64_t bytes, nttforge_error* error) {
  return on_queue(queue, error, [&](Queue& own) { own.upload(to, from, bytes); });
}

nttforge_status nttforge_queue_download(nttforge_queue* queue, void* to, const void* from,
                                        uint64_t bytes, nttforge_error* error) {
  return on_queue(queue, error, [&](Queue& own) { own.download(to, from, bytes); });
}

nttforge_status nttforge_queue_synchronize(nttforge_queue* queue, nttforge_error* error) {
  return on_queue(queue, error, [](Queue& own) { own.synchronize(); });
}

void nttforge_queue_destroy(nttforge_queue* queue) { delete queue; }

nttforge_status nttforge_buffer_create(const nttforge_context* context, uint64_t bytes,
                                       nttforge_buffer** buffer, nttforge_error* error) {
  return create(buffer, error, [&] { return given(context, "context").context.allocate(bytes); });
}

nttforge_status nttforge_buffer_create_pinned(const nttforge_context* context, uint64_t bytes,
                                              nttforge_buffer** buffer, nttforge_error* error) {
  return create(buffer, error,
                [&] { return given(context, "context").context.allocate_pinned(bytes); });
}

void* nttforge_buffer_data(const nttforge_buffer* buffer) {
  return buffer != nullptr ? buffer->buffer.data() : nullptr;
}

void nttforge_buffer_destroy(nttforge_buffer* buffer) { delete buffer; }
