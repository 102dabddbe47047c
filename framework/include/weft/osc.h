/* The osc framework: one-sided communication. An osc moves data to and from the memory of a window,
 * and keeps its locks. The core provides that memory, checks every argument and epoch, and builds
 * post/start/complete/wait from `flush` and messages. Every entry of 1.0 is required, and any may
 * wait.
 *
 * An operation finishes at its origin and at its target without the target calling MPI.
 *
 * In a job that is `fault_tolerant`, an entry that needs a dead rank answers WEFT_ERR_PROC_ABORTED.
 * If it finishes operations or releases locks, it has then done so for all living ranks, and is
 * done with the buffers of those for the dead. The core calls no `fence` there, but `flush` and a
 * barrier of its own, and the communicator is never interrupted once every rank's `create` has
 * succeeded. */
#ifndef WEFT_OSC_H
#define WEFT_OSC_H

#include <weft/services/data.h>
#include <weft/services/memory.h>

#define WEFT_OSC_VERSION \
  { 1, 1, 0 }

/* The component's own type. */
typedef struct weft_osc_window weft_osc_window;

/* One rank's memory in a window. */
typedef struct weft_osc_member {
  uint64_t address; /* In that rank's own address space. */
  uint64_t size;
  int64_t displacement_unit;
  weft_shared shared; /* How ranks on its node can map it, if `shareable`. */
  int shareable;
} weft_osc_member;

typedef struct weft_osc_setup {
  /* For the window's use alone, and valid until `destroy` returns. */
  weft_communicator* communicator;
  /* By rank, and valid as long. In a dynamic window each covers its whole address space. NULL for
   * an osc that has the entry `member`. */
  const weft_osc_member* members;
  /* Nonzero if memory comes and goes by `attach` and `detach`. */
  int dynamic;
  /* This rank's hint mpi_accumulate_granularity: the bytes of a typical update, or 0. */
  int64_t update_granularity;

  /* Since 1.1. */

  /* This rank's own member. */
  weft_osc_member own;
} weft_osc_setup;

/* What an operation acts on: at least one byte, all within the rank's memory unless the window is
 * dynamic. There the osc checks it, and answers WEFT_ERR_RMA_RANGE before touching anything. */
typedef struct weft_osc_target {
  weft_buffer buffer; /* `base` is in the address space of `rank`. */
  int rank;
} weft_osc_target;

/* An atomic update. All its types are made of one and the same predefined type. */
typedef struct weft_osc_update {
  const weft_operation* operation; /* Predefined; MPI_REPLACE and MPI_NO_OP too. */
  const weft_buffer* operand;      /* No longer than the target. NULL for MPI_NO_OP. */
  const weft_buffer* result;       /* Takes the whole target as it was before. May be NULL. */
  /* If not NULL, the operation is MPI_REPLACE on a single element with no padding, and takes place
   * only if the target equals this. There is then a result. */
  const void* compare;
} weft_osc_update;

/* Where a flush, and nothing else, takes a rank, this means all of them. */
enum { WEFT_OSC_ALL_RANKS = -1 };

typedef enum weft_osc_lock { WEFT_OSC_SHARED, WEFT_OSC_EXCLUSIVE } weft_osc_lock;

/* Since 1.1. One rank's memory, as this process can load and store it. */
typedef struct weft_osc_view {
  void* base;
  /* In shared memory. Whoever updates that rank's memory first changes this from 0 to its own
   * rank plus 1 by an atomic compare-and-swap, waits for nothing, and then stores 0. */
  uint32_t* updating;
} weft_osc_view;

typedef struct weft_osc {
  size_t size;

  /* Collective. WEFT_DECLINED passes the window to the next osc, and must be the answer on every
   * rank or on none. Other ranks may use the window as soon as their own call returns. */
  weft_status (*create)(const weft_osc_setup* setup, weft_osc_window** window);
  /* Called once every rank has passed a final `fence`. In a fault-tolerant job: once every living
   * rank has flushed and released its locks, or with no operation made if `create` failed on one.
   */
  void (*destroy)(weft_osc_window* window);

  /* Dynamic windows only. The core has checked that areas do not overlap and are not empty, and
   * that what is detached is one whole area. */
  weft_status (*attach)(weft_osc_window* window, weft_run memory);
  weft_status (*detach)(weft_osc_window* window, weft_run memory);

  /* The source is no longer than the destination. With a `completion`, WEFT_OK means that the local
   * buffers are done with, and WEFT_PENDING that the completion will say so. Without one the answer
   * is WEFT_OK, and the buffers' memory lives until the next flush. An osc that needs a type for
   * longer than the call retains it. */
  weft_status (*put)(weft_osc_window* window, const weft_buffer* origin,
                     const weft_osc_target* target, weft_completion* completion);
  weft_status (*get)(weft_osc_window* window, const weft_buffer* origin,
                     const weft_osc_target* target, weft_completion* completion);
  /* Atomic for each element against every other update, and in order with this process's other
   * updates of the same target. */
  weft_status (*update)(weft_osc_window* window, const weft_osc_update* update,
                        const weft_osc_target* target, weft_completion* completion);

  /* Finishes the operations issued so far, here and at the target. */
  weft_status (*flush)(weft_osc_window* window, int rank);
  /* Finishes them here only. */
  weft_status (*flush_local)(weft_osc_window* window, int rank);
  /* Collective. Returns once the operations of every rank have finished. */
  weft_status (*fence)(weft_osc_window* window);

  /* Returns with the lock held. Requests are granted in the order of their arrival. A process asks
   * for the lock of one rank only once at a time. */
  weft_status (*lock)(weft_osc_window* window, int rank, weft_osc_lock kind);
  /* Flushes, then releases. */
  weft_status (*unlock)(weft_osc_window* window, int rank, weft_osc_lock kind);

  /* Since 1.1. */

  /* Optional. */

  /* Asked once, after `create`: NULL, or a view of each rank that lasts until `destroy`. With views
   * the osc promises that every operation is over when its entry returns, but for stores that the
   * CPU still holds back. The core then carries out short operations and flushes of one rank by
   * itself, and relies on `fence` and the unlocks to finish its stores with the osc's own. */
  const weft_osc_view* (*views)(weft_osc_window* window);

  /* Both or neither; without them the core locks each rank in turn. `lock_all` returns with a
   * shared lock of every rank. It must not deadlock with a rank that takes exclusive locks in the
   * order of the ranks. `unlock_all` flushes, then releases. */
  weft_status (*lock_all)(weft_osc_window* window);
  weft_status (*unlock_all)(weft_osc_window* window);

  /* Ends an epoch of MPI_Win_start in place of `flush`. It finishes the operations here, and need
   * not wait for their targets, as long as each has carried them out by the time that it is handed
   * an active message which this process sends afterwards, on any communicator. */
  weft_status (*complete)(weft_osc_window* window);

  /* Gives the `own` of another rank's setup, in any epoch or none. The core asks when it first
   * needs that rank, and never in a dynamic window. Without this entry it gathers the members of
   * all ranks before `create`, which takes memory for each. */
  weft_status (*member)(weft_osc_window* window, int rank, weft_osc_member* member);
} weft_osc;

#endif
