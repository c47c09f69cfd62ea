/* nttforge's C interface. nttforge.hpp and docs/library.md say more of each object.
 *
 * - A function that can fail returns a status, and writes a message to `error` unless that is null.
 *   It leaves no handle behind, and nothing exits or throws.
 * - A descriptor starts with its own size, so that later releases can add members. Set `size` and
 *   zero the rest: a member left at zero takes its default.
 * - Pointers within a descriptor are read only during the call.
 * - Handles may be destroyed in any order, and destroying null does nothing. */
#ifndef NTTFORGE_H
#define NTTFORGE_H

/* NOLINTBEGIN(modernize-*): this is C */
#include <nttforge/fields.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct nttforge_context nttforge_context; /* One device. Shared freely among threads. */
typedef struct nttforge_plan nttforge_plan;       /* Code and tables. Shared freely. */
typedef struct nttforge_queue nttforge_queue;     /* A stream. One thread at a time. */
typedef struct nttforge_buffer nttforge_buffer;   /* Device memory, or pinned host memory. */

typedef enum nttforge_status {
  NTTFORGE_OK = 0,
  NTTFORGE_FAILED = 1,
  NTTFORGE_INVALID_INPUT = 2, /* Trying again cannot help. */
  NTTFORGE_OUT_OF_MEMORY = 3
} nttforge_status;

/* It is the caller's, and not the thread's, since a goroutine may change threads between calls. */
typedef struct nttforge_error {
  char message[1024];
} nttforge_error;

/* The values of the descriptors' choices. */
#define NTTFORGE_ENUMERATOR(name, c_name, ...) NTTFORGE_##c_name,
enum { NTTFORGE_DEFAULT_FIELD, NTTFORGE_FIELDS(NTTFORGE_ENUMERATOR) }; /* NTTFORGE_GOLDILOCKS... */
#undef NTTFORGE_ENUMERATOR
enum { NTTFORGE_FORWARD = 1, NTTFORGE_INVERSE, NTTFORGE_LDE, NTTFORGE_MULTIPLY, NTTFORGE_REORDER };
enum { NTTFORGE_CYCLIC = 1, NTTFORGE_NEGACYCLIC };
enum { NTTFORGE_NN = 1, NTTFORGE_NR, NTTFORGE_RN, NTTFORGE_RR };
enum { NTTFORGE_FROM_COEFFICIENTS = 1, NTTFORGE_FROM_EVALUATIONS };
enum { NTTFORGE_FROM_PLAN = 1, NTTFORGE_FROM_CALL };
enum { NTTFORGE_OWN = 1, NTTFORGE_SHARED };
enum { NTTFORGE_CONTIGUOUS = 1, NTTFORGE_INTERLEAVED };
enum { NTTFORGE_PLAIN = 1, NTTFORGE_MONTGOMERY };
enum {
  NTTFORGE_PLONKY3 = 1,
  NTTFORGE_PLONKY2,
  NTTFORGE_WINTERFELL,
  NTTFORGE_RISC0,
  NTTFORGE_ARKWORKS,
  NTTFORGE_GNARK,
  NTTFORGE_SEAL,
  NTTFORGE_OPENFHE,
  NTTFORGE_LATTIGO
};
enum {
  NTTFORGE_MEASURED = 1,
  NTTFORGE_ESTIMATED,
  NTTFORGE_NEAREST,
  NTTFORGE_HEURISTIC,
  NTTFORGE_FORCED
};

typedef struct nttforge_integer {
  uint64_t words[4]; /* Least significant first. */
} nttforge_integer;

typedef struct nttforge_context_options {
  size_t size;
  const char* arch;
  const uint32_t* device; /* Null for the calling thread's current device. */
  const char* database;
  const char* cache;
  const char* templates;
  /* Hears of trouble that was worked around. It may be called from any thread. */
  void (*warn)(void* warn_data, const char* message);
  void* warn_data;
  uint64_t no_shipped_plans;
} nttforge_context_options;

typedef struct nttforge_problem {
  size_t size;
  uint32_t field;
  uint32_t log_n;
  uint32_t op;
  uint32_t ring;
  uint32_t order;
  uint32_t lde_from;
  uint32_t layout;
  uint32_t form;
  uint32_t convention;
  uint32_t blowup; /* An LDE gives this many times n values: a power of two, by default 2. */
  uint32_t word_bits;
  uint32_t input_bound;
  uint64_t batch;
  uint64_t in_stride;
  uint64_t out_stride;
  const uint64_t* moduli;
  size_t modulus_count;
  const nttforge_integer* roots;
  size_t root_count;
  const nttforge_integer* shift;
  const char* schedule; /* Null for the best known. */
  uint64_t in_length;
  uint64_t first_coset;
  uint64_t coset_count; /* 0 for an LDE's whole output, in its usual order. */
  uint32_t in_layout;
  uint32_t out_layout;
  uint32_t shift_from;
  uint32_t in2_from;
  uint64_t in2_batch;
} nttforge_problem;

typedef struct nttforge_item {
  uint32_t limb;
  const void* in;
  void* out;
  const void* in2;
} nttforge_item;

typedef struct nttforge_call {
  size_t size;
  const void* in;
  const void* in2;
  void* out;
  uint64_t batch;
  uint64_t in_stride;
  uint64_t out_stride;
  const uint32_t* limbs; /* Null for all of the plan's. With a count of 0 the call does nothing. */
  size_t limb_count;
  uint64_t exact_batch; /* Set it, and a batch of 0 does nothing, where it would mean the plan's. */
  const nttforge_integer* shift; /* For a plan whose `shift_from` is NTTFORGE_FROM_CALL. */
  const nttforge_item* items;    /* In place of the three buffers and `limbs`, unless it is null. */
  size_t item_count;
} nttforge_call;

/* Set `size`; the library fills in the rest. The texts live as long as the plan. */
typedef struct nttforge_plan_info {
  size_t size;
  uint64_t input_bytes;
  uint64_t output_bytes;
  uint64_t workspace_bytes;
  uint64_t table_bytes;
  uint32_t word_bytes;
  uint32_t source;
  const char* schedule;
  const char* reason;
} nttforge_plan_info;

const char* nttforge_version(void);

/* Writes the `count` largest primes below 2^bits that are 1 mod 2n, smallest first. */
nttforge_status nttforge_ntt_primes(uint32_t bits, uint32_t count, uint32_t log_n, uint64_t* primes,
                                    nttforge_error* error);

/* `options` may be null. */
nttforge_status nttforge_context_create(const nttforge_context_options* options,
                                        nttforge_context** context, nttforge_error* error);
const char* nttforge_context_arch(const nttforge_context* context);
void nttforge_context_destroy(nttforge_context* context);

/* Compiles whatever is not cached. */
nttforge_status nttforge_plan_create(const nttforge_context* context,
                                     const nttforge_problem* problem, nttforge_plan** plan,
                                     nttforge_error* error);
/* Makes `count` plans side by side, or none. */
nttforge_status nttforge_plans_create(const nttforge_context* context,
                                      const nttforge_problem* const* problems, size_t count,
                                      nttforge_plan** plans, nttforge_error* error);
/* The sizes are those of `call`, or of the plan's own problem if that is null. */
nttforge_status nttforge_plan_describe(const nttforge_plan* plan, const nttforge_call* call,
                                       nttforge_plan_info* info, nttforge_error* error);
/* Waits for the plan's pending calls. Graphs keep what they need of it. */
void nttforge_plan_destroy(nttforge_plan* plan);

/* `stream` is a hipStream_t or cudaStream_t; null is the default stream. */
nttforge_status nttforge_queue_create(const nttforge_context* context, void* stream,
                                      nttforge_queue** queue, nttforge_error* error);
/* Enqueues a transform of device memory, and returns. It may be captured in a graph. */
nttforge_status nttforge_queue_execute(nttforge_queue* queue, const nttforge_plan* plan,
                                       const nttforge_call* call, nttforge_error* error);
/* The same with either side in host memory. It returns when the output is complete. */
nttforge_status nttforge_queue_execute_host(nttforge_queue* queue, const nttforge_plan* plan,
                                            const nttforge_call* call, nttforge_error* error);
/* Either of these two provides the workspace ahead of a call. `call` may be null. */
nttforge_status nttforge_queue_reserve(nttforge_queue* queue, const nttforge_plan* plan,
                                       const nttforge_call* call, nttforge_error* error);
nttforge_status nttforge_queue_use_workspace(nttforge_queue* queue, void* memory, uint64_t bytes,
                                             nttforge_error* error);
/* These copy in stream order, and wait for the copy. */
nttforge_status nttforge_queue_upload(nttforge_queue* queue, void* to, const void* from,
                                      uint64_t bytes, nttforge_error* error);
nttforge_status nttforge_queue_download(nttforge_queue* queue, void* to, const void* from,
                                        uint64_t bytes, nttforge_error* error);
nttforge_status nttforge_queue_synchronize(nttforge_queue* queue, nttforge_error* error);
void nttforge_queue_destroy(nttforge_queue* queue);

nttforge_status nttforge_buffer_create(const nttforge_context* context, uint64_t bytes,
                                       nttforge_buffer** buffer, nttforge_error* error);
/* Host memory that the device copies to and from directly. */
nttforge_status nttforge_buffer_create_pinned(const nttforge_context* context, uint64_t bytes,
                                              nttforge_buffer** buffer, nttforge_error* error);
void* nttforge_buffer_data(const nttforge_buffer* buffer);
void nttforge_buffer_destroy(nttforge_buffer* buffer);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
