/* Every collective in every form, with data from which its result can be told. */
#pragma once

#include "survival.h"

enum { MOST_RANKS = 32, LONGEST = 20000 };

typedef enum Form { BLOCKING, NONBLOCKING, PERSISTENT, FORMS } Form;

typedef enum Kind {
  BARRIER,
  BCAST,
  GATHER,
  GATHERV,
  SCATTER,
  SCATTERV,
  ALLGATHER,
  ALLGATHERV,
  ALLTOALL,
  ALLTOALLV,
  REDUCE,
  ALLREDUCE,
  /* The rest are only for intracommunicators, and the last two for rings. */
  REDUCE_SCATTER,
  SCAN,
  EXSCAN,
  NEIGHBOR_ALLGATHER,
  NEIGHBOR_ALLTOALL,
  KINDS
} Kind;

typedef struct Call {
  MPI_Comm communicator;
  int rank;
  /* The ranks that data comes from. */
  int peers;
  /* 0 or 1 on an intercommunicator, whose roots are on side 0, and otherwise -1. */
  int side;
  unsigned* sent;
  unsigned* received;

  Kind kind;
  Form form;
  int count;
  int root;
  MPI_Op sum;
  unsigned salt;
  int counts[MOST_RANKS];
  int places[MOST_RANKS];
  MPI_Request request;
} Call;

static inline unsigned value_of(const Call* call, int side, int rank, int block, int index) {
  return call->salt + 50021U * (unsigned)(side + 1) + 1009U * (unsigned)rank +
         31U * (unsigned)block + (unsigned)index;
}

static inline int is_root(const Call* call) {
  return call->side <= 0 && call->rank == call->root;
}

/* Whether it gets data from the root. */
static inline int hears_root(const Call* call) {
  return call->side != 0;
}

#define IN_FORM(Name, name, ...)                                        \
  (call->form == BLOCKING ? MPI_##Name(__VA_ARGS__, call->communicator) \
   : call->form == NONBLOCKING                                          \
       ? MPI_I##name(__VA_ARGS__, call->communicator, &call->request)   \
       : MPI_##Name##_init(__VA_ARGS__, call->communicator, MPI_INFO_NULL, &call->request))

static inline int make_call(Call* call) {
  const unsigned* from = call->sent;
  unsigned* to = call->received;
  const int count = call->count;
  const int* counts = call->counts;
  const int* places = call->places;
  const int root = hears_root(call) ? call->root : is_root(call) ? MPI_ROOT : MPI_PROC_NULL;
  MPI_Datatype type = MPI_UNSIGNED;
  switch (call->kind) {
    case BARRIER:
      return call->form == BLOCKING ? MPI_Barrier(call->communicator)
             : call->form == NONBLOCKING
                 ? MPI_Ibarrier(call->communicator, &call->request)
                 : MPI_Barrier_init(call->communicator, MPI_INFO_NULL, &call->request);
    case BCAST:
      return IN_FORM(Bcast, bcast, is_root(call) ? call->sent : to, count, type, root);
    case GATHER:
      return IN_FORM(Gather, gather, from, count, type, to, count, type, root);
    case GATHERV:
      return IN_FORM(Gatherv, gatherv, from, count, type, to, counts, places, type, root);
    case SCATTER:
      return IN_FORM(Scatter, scatter, from, count, type, to, count, type, root);
    case SCATTERV:
      return IN_FORM(Scatterv, scatterv, from, counts, places, type, to, count, type, root);
    case ALLGATHER:
      return IN_FORM(Allgather, allgather, from, count, type, to, count, type);
    case ALLGATHERV:
      return IN_FORM(Allgatherv, allgatherv, from, count, type, to, counts, places, type);
    case ALLTOALL:
      return IN_FORM(Alltoall, alltoall, from, count, type, to, count, type);
    case ALLTOALLV:
      return IN_FORM(Alltoallv, alltoallv, from, counts, places, type, to, counts, places, type);
    case REDUCE:
      return IN_FORM(Reduce, reduce, from, to, count, type, call->sum, root);
    case ALLREDUCE:
      return IN_FORM(Allreduce, allreduce, from, to, count, type, call->sum);
    case REDUCE_SCATTER:
      return IN_FORM(Reduce_scatter, reduce_scatter, from, to, counts, type, call->sum);
    case SCAN:
      return IN_FORM(Scan, scan, from, to, count, type, call->sum);
    case EXSCAN:
      return IN_FORM(Exscan, exscan, from, to, count, type, call->sum);
    case NEIGHBOR_ALLGATHER:
      return IN_FORM(Neighbor_allgather, neighbor_allgather, from, count, type, to, count, type);
    default:
      return IN_FORM(Neighbor_alltoall, neighbor_alltoall, from, count, type, to, count, type);
  }
}

/* Unless the call is blocking, `end_call` follows. */
static inline int begin_call(Call* call) {
  for (int block = 0; block < call->peers; ++block) {
    call->counts[block] = call->count;
    call->places[block] = block * call->count;
    for (int index = 0; index < call->count; ++index) {
      call->sent[block * call->count + index] =
          value_of(call, call->side, call->rank, block, index);
    }
  }
  const int code = make_call(call);
  EXPECT(call->form == BLOCKING || code == MPI_SUCCESS);
  EXPECT(call->form != PERSISTENT || MPI_Start(&call->request) == MPI_SUCCESS);
  return code;
}

static inline int end_call(Call* call) {
  const int code = MPI_Wait(&call->request, MPI_STATUS_IGNORE);
  EXPECT(call->form != PERSISTENT || MPI_Request_free(&call->request) == MPI_SUCCESS);
  return code;
}

/* Block `place` of the result is the sum of that `block` of the ranks from `first` up to `end`. */
static inline void expect_sum(const Call* call, int place, int first, int end, int block) {
  const int side = call->side < 0 ? -1 : 1 - call->side;
  unsigned start = 0;
  for (int rank = first; rank < end; ++rank) {
    start += value_of(call, side, rank, block, 0);
  }
  int wrong = 0;
  for (int index = 0; index < call->count && first < end; ++index) {
    wrong +=
        call->received[place * call->count + index] != start + (unsigned)((end - first) * index);
  }
  if (wrong != 0) {
    fprintf(stderr, "kind %d in form %d, of %d items\n", call->kind, call->form, call->count);
  }
  EXPECT(wrong == 0);
}

static inline void expect_result(const Call* call) {
  const Kind kind = call->kind;
  const int rank = call->rank;
  if (kind == BCAST && hears_root(call) && !is_root(call)) {
    expect_sum(call, 0, call->root, call->root + 1, 0);
  } else if ((kind == SCATTER || kind == SCATTERV) && hears_root(call)) {
    expect_sum(call, 0, call->root, call->root + 1, rank);
  } else if (((kind == GATHER || kind == GATHERV) && is_root(call)) ||
             (kind >= ALLGATHER && kind <= ALLTOALLV)) {
    for (int peer = 0; peer < call->peers; ++peer) {
      expect_sum(call, peer, peer, peer + 1, kind >= ALLTOALL ? rank : 0);
    }
  } else if ((kind == REDUCE && is_root(call)) || kind == ALLREDUCE || kind == REDUCE_SCATTER) {
    expect_sum(call, 0, 0, call->peers, kind == REDUCE_SCATTER ? rank : 0);
  } else if (kind == SCAN || kind == EXSCAN) {
    expect_sum(call, 0, 0, kind == SCAN ? rank + 1 : rank, 0);
  } else if (kind >= NEIGHBOR_ALLGATHER) {
    const int left = (rank + call->peers - 1) % call->peers;
    const int right = (rank + 1) % call->peers;
    expect_sum(call, 0, left, left + 1, kind == NEIGHBOR_ALLTOALL ? 1 : 0);
    expect_sum(call, 1, right, right + 1, 0);
  }
}
