/* Evaluates a polynomial over Goldilocks and interpolates it again, through the C interface. */
#include <nttforge/nttforge.h>
#include <stdio.h>

enum { log_n = 8, n = 1 << log_n };

/* Transforms `data` in place. */
static nttforge_status transform(const nttforge_context* gpu, uint32_t op, void* data,
                                 nttforge_error* error) {
  const nttforge_problem problem = {
      .size = sizeof problem, .field = NTTFORGE_GOLDILOCKS, .log_n = log_n, .op = op};
  const nttforge_call call = {.size = sizeof call, .in = data, .out = data};
  nttforge_plan* plan = NULL;
  nttforge_queue* queue = NULL;
  nttforge_status status = nttforge_plan_create(gpu, &problem, &plan, error);
  if (status == NTTFORGE_OK) status = nttforge_queue_create(gpu, NULL, &queue, error);
  if (status == NTTFORGE_OK) status = nttforge_queue_execute_host(queue, plan, &call, error);
  nttforge_queue_destroy(queue);
  nttforge_plan_destroy(plan);
  return status;
}

int main(void) {
  uint64_t data[n];
  for (int i = 0; i < n; ++i) data[i] = i;

  nttforge_error error;
  nttforge_context* gpu = NULL;
  nttforge_status status = nttforge_context_create(NULL, &gpu, &error);
  if (status == NTTFORGE_OK) status = transform(gpu, NTTFORGE_FORWARD, data, &error);
  int right = data[0] == n * (n - 1) / 2; /* the value at 1 */
  if (status == NTTFORGE_OK) status = transform(gpu, NTTFORGE_INVERSE, data, &error);
  for (int i = 0; i < n; ++i) right = right && data[i] == (uint64_t)i;

  if (status != NTTFORGE_OK) {
    fprintf(stderr, "%s\n", error.message);
  } else {
    printf("the round trip on %s is %s\n", nttforge_context_arch(gpu), right ? "right" : "wrong");
  }
  nttforge_context_destroy(gpu);
  return status == NTTFORGE_OK && right ? 0 : 1;
}
