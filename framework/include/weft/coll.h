/* The coll framework: collective operations.
 *
 * The core checks a call's arguments, describes it as one weft_coll_call, and offers that to the
 * components that serve its kind on that communicator, highest priority first. So a component may
 * take over one kind, or only some calls of it, and leave the rest to others. Whatever a component
 * serves or declines, it must serve or decline on every rank of the communicator. */
#ifndef WEFT_COLL_H
#define WEFT_COLL_H

#include <weft/base.h>
#include <weft/services/data.h>
#include <weft/services/hints.h>

#define WEFT_COLL_VERSION \
  { 1, 1, 0 }

/* The comments name the sides of a call that hold one block for each rank that messages go to. */
typedef enum weft_coll_kind {
  WEFT_COLL_BARRIER,
  WEFT_COLL_BROADCAST,  /* Both sides are the one buffer. */
  WEFT_COLL_GATHER,     /* receive, at the root */
  WEFT_COLL_GATHERV,    /* receive, at the root */
  WEFT_COLL_SCATTER,    /* send, at the root */
  WEFT_COLL_SCATTERV,   /* send, at the root */
  WEFT_COLL_ALLGATHER,  /* receive */
  WEFT_COLL_ALLGATHERV, /* receive */
  WEFT_COLL_ALLTOALL,   /* both */
  WEFT_COLL_ALLTOALLV,  /* both; MPI_Alltoallw too */
  WEFT_COLL_REDUCE,
  WEFT_COLL_ALLREDUCE,
  WEFT_COLL_REDUCE_SCATTER, /* send, with adjacent blocks for the ranks of the caller's own group */
  WEFT_COLL_SCAN,
  WEFT_COLL_EXSCAN,
  WEFT_COLL_NEIGHBORS, /* Every neighbourhood collective: see weft_coll_edge. */
  WEFT_COLL_KINDS
} weft_coll_kind;

/* A set of kinds is the sum of their bits. */
#define WEFT_COLL_BIT(kind) (UINT64_C(1) << (kind))

/* The `root` of a call on an intercommunicator, in the root's own group. */
enum {
  WEFT_COLL_ROOT_HERE = -1,  /* MPI_ROOT */
  WEFT_COLL_ROOT_BESIDE = -2 /* MPI_PROC_NULL */
};

/* What a rank sends, or receives. A side that means nothing on this rank is all zero. */
typedef struct weft_coll_side {
  /* The only block, or the first of equal blocks that follow each other. */
  weft_buffer buffer;
  /* If not NULL, the blocks one by one, and `buffer` means nothing. */
  const weft_buffer* blocks;
} weft_coll_side;

static inline weft_buffer weft_coll_block(const weft_coll_side* side, int index) {
  weft_buffer block = side->buffer;
  if (side->blocks) {
    return side->blocks[index];
  }
  block.base = (void*)((intptr_t)block.base + index * block.count * block.type->extent);
  return block;
}

/* One transfer of a neighbourhood collective. The n-th that a rank sends to another is the n-th
 * that the other receives from it. No rank is MPI_PROC_NULL. */
typedef struct weft_coll_edge {
  weft_buffer buffer;
  int rank;
  int incoming;
} weft_coll_edge;

/* One collective call, as one rank makes it. Ranks may describe the same data by different types
 * and counts, so only sizes in bytes are the same everywhere. It only ever grows at its end. */
typedef struct weft_coll_call {
  weft_coll_kind kind;
  int root;
  /* Nonzero for MPI_IN_PLACE. Both sides are still filled in, and name the same memory. */
  int in_place;
  int edge_count;
  weft_coll_side send;
  weft_coll_side receive;
  const weft_operation* operation;
  const weft_coll_edge* edges;

  /* Since 1.1. */

  /* Nonzero if this is a part of a larger call that has failed on this rank, so that the
   * data that it gives is worthless. It still takes part, and every rank whose result depends on
   * that data should fail. */
  int failed;
} weft_coll_call;

/* The start of a component's state for one communicator. */
typedef struct weft_coll_module {
  uint64_t runs;  /* The kinds to offer to `run`. */
  uint64_t plans; /* The kinds to offer to `plan`. */
} weft_coll_module;

/* A component's own record of a nonblocking or persistent call. */
typedef struct weft_coll_plan weft_coll_plan;

/* Calls reach `run` and `plan` in the same order on every rank of a communicator, one at a time. */
typedef struct weft_coll {
  size_t size;

  /* Called at a communicator's first collective, or before it to settle the hints, and so not at
   * the same point on every rank. It neither waits nor communicates. Answers WEFT_OK with a module,
   * or WEFT_DECLINED. The communicator outlives the module. */
  weft_status (*attach)(weft_communicator* communicator, weft_coll_module** module);
  /* Called once no plan is left, perhaps during progress, so it must not wait. Other ranks may
   * still be inside their last call. */
  void (*detach)(weft_coll_module* module);

  /* Carries out a blocking call, and waits. WEFT_DECLINED, which needs no reason here, passes the
   * call to the next component. Collectives that it calls through the communicator services are
   * offered to it too. */
  weft_status (*run)(weft_coll_module* module, const weft_coll_call* call);

  /* The rest are optional, as a set, and never wait. `plan` prepares a call without touching its
   * data, or declines as `run` does. The call's description is borrowed; its data, types and
   * operation live until `discard`. A plan that is not persistent is started once, at once.
   * Persistent plans may be started in a different order on each rank. */
  weft_status (*plan)(weft_coll_module* module, const weft_coll_call* call, int persistent,
                      weft_coll_plan** plan);
  /* Answers WEFT_OK, WEFT_PENDING or an error. The completion may discard the plan. */
  weft_status (*start)(weft_coll_plan* plan, weft_completion* completion);
  /* The plan is not under way. */
  void (*discard)(weft_coll_plan* plan);

  /* Since 1.1. */

  /* Optional; it neither waits nor communicates. If the program gave hints when it made the
   * communicator, they come just after `attach`. Those of each MPI_Comm_set_info follow, between
   * the same two collectives on every rank. The program must give a hint that a coll takes the same
   * value on every rank. It may change the module's kinds. Plans that exist stay valid. */
  weft_status (*set_hints)(weft_coll_module* module, weft_hints* hints);
} weft_coll;

#endif
