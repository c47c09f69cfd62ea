/* A CUDA program that keeps its own memory and stream, captures transforms in its own graph, and
 * times them. */
#include <cuda_runtime_api.h>
#include <nttforge/nttforge.h>
#include <stdio.h>
#include <stdlib.h>

enum { log_n = 27, calls = 4, replays = 20, skipped = 77 };

static nttforge_error error;

static void require(int holds, const char* message) {
  if (holds) return;
  fprintf(stderr, "%s\n", message);
  exit(1);
}

static void cuda(cudaError_t status) { require(status == cudaSuccess, cudaGetErrorString(status)); }
static void ntt(nttforge_status status) { require(status == NTTFORGE_OK, error.message); }

static cudaGraphExec_t capture(cudaStream_t stream, nttforge_queue* queue,
                               const nttforge_plan* plan, const nttforge_call* call) {
  cudaGraph_t graph = NULL;
  cudaGraphExec_t executable = NULL;
  ntt(nttforge_queue_reserve(queue, plan, call, &error));
  cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  for (int i = 0; i < calls; ++i) ntt(nttforge_queue_execute(queue, plan, call, &error));
  cuda(cudaStreamEndCapture(stream, &graph));
  cuda(cudaGraphInstantiateWithFlags(&executable, graph, 0));
  cuda(cudaGraphDestroy(graph));
  return executable;
}

static float milliseconds_per_call(cudaGraphExec_t graph, cudaStream_t stream) {
  cudaEvent_t start = NULL;
  cudaEvent_t end = NULL;
  float milliseconds = 0;
  cuda(cudaEventCreate(&start));
  cuda(cudaEventCreate(&end));
  cuda(cudaGraphLaunch(graph, stream));
  cuda(cudaEventRecord(start, stream));
  for (int i = 0; i < replays; ++i) cuda(cudaGraphLaunch(graph, stream));
  cuda(cudaEventRecord(end, stream));
  cuda(cudaEventSynchronize(end));
  cuda(cudaEventElapsedTime(&milliseconds, start, end));
  cuda(cudaEventDestroy(start));
  cuda(cudaEventDestroy(end));
  return milliseconds / (float)(calls * replays);
}

int main(void) {
  int devices = 0;
  if (cudaGetDeviceCount(&devices) != cudaSuccess || devices == 0) {
    puts("there is no CUDA device");
    return skipped;
  }
  cuda(cudaSetDevice(devices - 1)); /* nttforge follows the current device */
  cudaStream_t stream = NULL;
  cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));

  const nttforge_problem problem = {.size = sizeof problem, .log_n = log_n, .order = NTTFORGE_NR};
  nttforge_context* gpu = NULL;
  nttforge_plan* plan = NULL;
  nttforge_queue* queue = NULL;
  ntt(nttforge_context_create(NULL, &gpu, &error));
  ntt(nttforge_plan_create(gpu, &problem, &plan, &error));
  ntt(nttforge_queue_create(gpu, stream, &queue, &error));

  /* The polynomial's values at 1 and -1, the first two outputs, need only sums. */
  const uint64_t p = 0xffffffff00000001;
  const size_t n = (size_t)1 << log_n;
  uint64_t* const coefficients = malloc(n * sizeof(uint64_t));
  require(coefficients != NULL, "not enough host memory");
  unsigned __int128 at_one = 0;
  unsigned __int128 at_minus_one = 0;
  for (size_t i = 0; i < n; ++i) {
    coefficients[i] = i * i * 0x9e3779b97f4a7c15 % p;
    at_one += coefficients[i];
    at_minus_one += i % 2 == 0 ? coefficients[i] : p - coefficients[i];
  }
  void* in = NULL;
  void* out = NULL;
  cuda(cudaMalloc(&in, n * sizeof(uint64_t)));
  cuda(cudaMalloc(&out, n * sizeof(uint64_t)));
  cuda(cudaMemcpyAsync(in, coefficients, n * sizeof(uint64_t), cudaMemcpyHostToDevice, stream));

  const nttforge_call call = {.size = sizeof call, .in = in, .out = out};
  cudaGraphExec_t graph = capture(stream, queue, plan, &call);
  const float milliseconds = milliseconds_per_call(graph, stream);
  uint64_t values[2];
  cuda(cudaMemcpy(values, out, sizeof values, cudaMemcpyDeviceToHost));
  require(values[0] == at_one % p && values[1] == at_minus_one % p, "the transform is wrong");
  printf("2^%d points in %.3f ms on %s\n", log_n, milliseconds, nttforge_context_arch(gpu));

  cuda(cudaGraphExecDestroy(graph));
  nttforge_queue_destroy(queue);
  nttforge_plan_destroy(plan);
  nttforge_context_destroy(gpu);
  cuda(cudaFree(in));
  cuda(cudaFree(out));
  cuda(cudaStreamDestroy(stream));
  free(coefficients);
  return 0;
}
