/* Counts what calls send over the network: frames, puts, gets and atomics. See ../frames.py. */
#pragma once

#include "expect.h"

static inline unsigned long long network_operations(void) {
  enum { KINDS = 4 };
  static const char* const names[KINDS] = {"btl_ucx_sent_frames", "btl_ucx_puts", "btl_ucx_gets",
                                           "btl_ucx_atomics"};
  static MPI_T_pvar_session session = MPI_T_PVAR_SESSION_NULL;
  static MPI_T_pvar_handle meters[KINDS];
  if (session == MPI_T_PVAR_SESSION_NULL) {
    int number = 0;
    MPI_T_init_thread(MPI_THREAD_SINGLE, &number);
    MPI_T_pvar_session_create(&session);
    for (int kind = 0; kind < KINDS; ++kind) {
      EXPECT(MPI_T_pvar_get_index(names[kind], MPI_T_PVAR_CLASS_COUNTER, &number) == MPI_SUCCESS);
      MPI_T_pvar_handle_alloc(session, number, NULL, &meters[kind], &number);
    }
    MPI_T_pvar_start(session, MPI_T_PVAR_ALL_HANDLES);
  }
  unsigned long long sum = 0;
  for (int kind = 0; kind < KINDS; ++kind) {
    unsigned long long value = 0;
    MPI_T_pvar_read(session, meters[kind], &value);
    sum += value;
  }
  return sum;
}

/* Collective. Runs `step` between two barriers, in which ranks already and still answer each other.
 * Rank 0 prints the name and the count of the busiest rank, less what barriers alone cost it. */
static inline void print_frames(const char* name, void (*step)(void)) {
  MPI_Barrier(MPI_COMM_WORLD);
  const unsigned long long start = network_operations();
  MPI_Barrier(MPI_COMM_WORLD);
  const unsigned long long before = network_operations();
  MPI_Barrier(MPI_COMM_WORLD);
  step();
  MPI_Barrier(MPI_COMM_WORLD);
  long long count = (long long)(network_operations() - before) - 2 * (long long)(before - start);
  MPI_Allreduce(MPI_IN_PLACE, &count, 1, MPI_LONG_LONG, MPI_MAX, MPI_COMM_WORLD);
  if (rank_in(MPI_COMM_WORLD) == 0) {
    printf("%s %lld\n", name, count);
  }
}

#define PRINT_FRAMES(step) print_frames(#step, step)
