/* What the programs in which ranks die share. */
#pragma once

#include <mpi-ext.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "../programs/expect.h"

static inline int class_of(int code) {
  int error_class = -1;
  MPI_Error_class(code, &error_class);
  return error_class;
}

/* Whether a call has succeeded, or failed in one of the ways that a death allows. */
static inline int is_allowed(int code) {
  return code == MPI_SUCCESS || class_of(code) == MPIX_ERR_PROC_FAILED ||
         class_of(code) == MPIX_ERR_REVOKED;
}

static inline void die(void) {
  raise(SIGKILL);
}

/* The kernel kills this process then, whatever it is doing. */
static inline void die_after(long microseconds) {
  struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGKILL};
  const struct itimerspec delay = {
      .it_value = {microseconds / 1000000, microseconds % 1000000 * 1000 + 1}};
  timer_t timer = NULL;
  EXPECT(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
  EXPECT(timer_settime(timer, 0, &delay, NULL) == 0);
}

/* A number below `bound`, from a sequence that the first `*state` decides. */
static inline long draw(uint64_t* state, long bound) {
  *state = *state * 6364136223846793005U + 1442695040888963407U;
  return (long)((*state >> 33U) % (uint64_t)bound);
}

static inline int failed_count(MPI_Comm communicator) {
  MPI_Group failed = MPI_GROUP_NULL;
  int count = -1;
  EXPECT(MPIX_Comm_get_failed(communicator, &failed) == MPI_SUCCESS);
  MPI_Group_size(failed, &count);
  MPI_Group_free(&failed);
  return count;
}

static inline void await_failures(MPI_Comm communicator, int count) {
  while (failed_count(communicator) < count) {
    usleep(200);
  }
}
