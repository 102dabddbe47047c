/* The work of kills.c: many ways to add up one number from each rank, so that all get the sum.
 * Each returns the code of the first call that fails, with no request left over. */
#pragma once

#include "survival.h"

enum { most_ranks = 16, longest = 40000, tag = 7 };

/* All that messages are written to. */
static uint64_t inbox[longest];
static uint64_t outbox[longest];

#define TRY(call)               \
  do {                          \
    const int tried = (call);   \
    if (tried != MPI_SUCCESS) { \
      return tried;             \
    }                           \
  } while (0)

typedef int Way(MPI_Comm comm, uint64_t own, uint64_t* sum);

static inline uint64_t sum_of_inbox(int count) {
  uint64_t sum = 0;
  for (int index = 0; index < count; ++index) {
    sum += inbox[index];
  }
  return sum;
}

/* A long message has its value at both ends and in the middle. */
static inline void wrap(uint64_t value, int length) {
  outbox[0] = outbox[length / 2] = outbox[length - 1] = value;
}

static inline uint64_t unwrap(int length) {
  EXPECT(inbox[0] == inbox[length / 2] && inbox[0] == inbox[length - 1]);
  return inbox[0];
}

static inline int by_short_ring(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  const int rank = rank_in(comm);
  const int size = size_of(comm);
  *sum = inbox[0] = own;
  for (int hop = 1; hop < size; ++hop) {
    TRY(MPI_Sendrecv_replace(inbox, 1, MPI_UINT64_T, (rank + 1) % size, tag,
                             (rank + size - 1) % size, tag, comm, MPI_STATUS_IGNORE));
    *sum += inbox[0];
  }
  return MPI_SUCCESS;
}

/* The sum goes up the ranks, and comes down again. */
static inline int by_long_chain(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  const int rank = rank_in(comm);
  *sum = own;
  if (rank > 0) {
    TRY(MPI_Recv(inbox, longest, MPI_UINT64_T, rank - 1, tag, comm, MPI_STATUS_IGNORE));
    *sum += unwrap(longest);
  }
  if (rank + 1 < size_of(comm)) {
    wrap(*sum, longest);
    TRY(MPI_Send(outbox, longest, MPI_UINT64_T, rank + 1, tag, comm));
    TRY(MPI_Recv(inbox, longest, MPI_UINT64_T, rank + 1, tag, comm, MPI_STATUS_IGNORE));
    *sum = unwrap(longest / 20);
  }
  wrap(*sum, longest / 20);
  return rank > 0 ? MPI_Ssend(outbox, longest / 20, MPI_UINT64_T, rank - 1, tag, comm)
                  : MPI_SUCCESS;
}

static inline int by_wildcards(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  enum { wildcard_tag = tag + 1 };
  const int root = size_of(comm) / 2;
  *sum = own;
  if (rank_in(comm) != root) {
    TRY(MPI_Send(&own, 1, MPI_UINT64_T, root, wildcard_tag, comm));
  }
  for (int left = size_of(comm) - 1; left > 0 && rank_in(comm) == root; --left) {
    TRY(MPI_Recv(inbox, 1, MPI_UINT64_T, MPI_ANY_SOURCE, wildcard_tag, comm, MPI_STATUS_IGNORE));
    *sum += inbox[0];
  }
  inbox[0] = *sum;
  TRY(MPI_Bcast(inbox, 1, MPI_UINT64_T, root, comm));
  *sum = inbox[0];
  return MPI_SUCCESS;
}

static inline int by_requests(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  const int size = size_of(comm);
  MPI_Request requests[2 * most_ranks];
  for (int other = 0; other < size; ++other) {
    EXPECT(MPI_Irecv(&inbox[other], 1, MPI_UINT64_T, other, tag, comm, &requests[other]) == 0);
    EXPECT(MPI_Isend(&own, 1, MPI_UINT64_T, other, tag, comm, &requests[size + other]) == 0);
  }
  int first_error = MPI_SUCCESS;
  for (int left = 2 * size; left > 0; --left) {
    int index = 0;
    const int code = MPI_Waitany(2 * size, requests, &index, MPI_STATUS_IGNORE);
    if (code != MPI_SUCCESS && first_error == MPI_SUCCESS) {
      first_error = code;
      MPIX_Comm_revoke(comm);
    }
  }
  *sum = sum_of_inbox(size);
  return first_error;
}

static inline int by_allreduce(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  TRY(MPI_Allreduce(&own, inbox, 1, MPI_UINT64_T, MPI_SUM, comm));
  *sum = inbox[0];
  return MPI_Barrier(comm);
}

static inline int by_long_allreduce(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  wrap(own, longest / 4);
  TRY(MPI_Allreduce(outbox, inbox, longest / 4, MPI_UINT64_T, MPI_SUM, comm));
  *sum = unwrap(longest / 4);
  return MPI_SUCCESS;
}

static inline int by_alltoall(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  for (int other = 0; other < size_of(comm); ++other) {
    outbox[other] = own;
  }
  TRY(MPI_Alltoall(outbox, 1, MPI_UINT64_T, inbox, 1, MPI_UINT64_T, comm));
  *sum = sum_of_inbox(size_of(comm));
  return MPI_SUCCESS;
}

static inline int by_iallgather(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  MPI_Request request = MPI_REQUEST_NULL;
  EXPECT(MPI_Iallgather(&own, 1, MPI_UINT64_T, inbox, 1, MPI_UINT64_T, comm, &request) == 0);
  TRY(MPI_Wait(&request, MPI_STATUS_IGNORE));
  *sum = sum_of_inbox(size_of(comm));
  return MPI_SUCCESS;
}

static inline int by_scan(MPI_Comm comm, uint64_t own, uint64_t* sum) {
  TRY(MPI_Scan(&own, inbox, 1, MPI_UINT64_T, MPI_SUM, comm));
  inbox[longest / 4] = inbox[longest / 2 - 1] = inbox[0];
  TRY(MPI_Bcast(inbox, longest / 2, MPI_UINT64_T, size_of(comm) - 1, comm));
  *sum = unwrap(longest / 2);
  return MPI_SUCCESS;
}

static Way* const ways[] = {by_short_ring,     by_long_chain, by_wildcards,  by_requests, by_scan,
                            by_long_allreduce, by_allreduce,  by_iallgather, by_alltoall};
