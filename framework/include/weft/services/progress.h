/* The one progress engine: polling, waiting, sleeping and waking. */
#ifndef WEFT_SERVICES_PROGRESS_H
#define WEFT_SERVICES_PROGRESS_H

#include <weft/base.h>

/* The shared word on which a process sleeps. Only `attention` is public. */
typedef struct weft_doorbell {
  uint32_t attention;
} weft_doorbell;

/* Work that the engine drives. The component owns it, and keeps it alive while it is added. Every
 * wait calls every hook, and a process that has one is never part of a deadlock, so add one only
 * while it has work. */
typedef struct weft_progress_hook {
  /* Does what can be done without waiting. Returns nonzero if that was anything. */
  int (*poll)(struct weft_progress_hook* self);
  /* Optional. Called last before sleeping. Returns nonzero once the next event is sure to ring the
   * doorbell or make `descriptor` readable, and zero to prevent this sleep. */
  int (*arm)(struct weft_progress_hook* self);
  /* A descriptor that ends a sleep by being readable, or -1. */
  int descriptor;
  /* Nonzero if `poll` may run a user's function, which the background thread must never do. */
  int application_only;
} weft_progress_hook;

/* Since 1.1. Work to be done once by a thread of the application, the next time that one waits or
 * tests. The component owns it, and keeps it alive until it runs. */
typedef struct weft_errand {
  /* Unlike a hook it may call `run_blocking` and `reduce_openly`. It may add or free its errand. */
  void (*run)(struct weft_errand* self);
  /* 0, or if it may run a user's function, the `pthread_self` of the thread that asked for that.
   * Threads that wait for something else then leave it alone for a while. */
  uintptr_t thread;
  /* These two are the core's. */
  struct weft_errand* next;
  int64_t added;
} weft_errand;

/* Something to wait for. */
typedef struct weft_wait {
  /* Returns nonzero when the wait is over. It is not called again after that. It must come true
   * through a hook, a message, or a store that is followed by `weft_ring` on our doorbell. */
  int (*over)(void* context);
  void* context;
  /* For reports; completes "waiting for ...". */
  const char* what;
  /* Nonzero if something outside the job may end it, so that it is never part of a deadlock. */
  int open_ended;
} weft_wait;

enum { WEFT_NO_TAG = -1 };

typedef struct weft_progress_services {
  size_t size;
  /* Both may be called from a hook or a callback. */
  void (*add_hook)(weft_progress_hook* hook);
  void (*remove_hook)(weft_progress_hook* hook);
  /* Runs every hook and transport once, and yields the CPU if that did nothing and ranks outnumber
   * CPUs. Counts as "waits". */
  void (*poll)(void);
  /* Drives progress until `wait` is over: spins, then yields, then sleeps. Waits. */
  void (*wait)(const weft_wait* wait);
  /* The slow half of `weft_ring`. Any thread may call it. */
  void (*ring)(weft_doorbell* doorbell);
  /* Nonzero when ranks outnumber the usable CPUs, so that spinning only delays a peer. */
  int (*crowded)(void);
  /* While any hold is outstanding, a thread makes progress whenever the application does not. */
  weft_status (*hold_background)(void);
  void (*release_background)(void);

  /* Since 1.1. */

  /* Runs `work`, which may block in the system and calls no service, while other threads get in and
   * make progress. Counts as "waits". */
  void (*run_blocking)(void (*work)(void* context), void* context);
  /* May be called from a hook or a callback, but not for an errand that has yet to run. */
  void (*add_errand)(weft_errand* errand);
  /* As `add_hook`, for a hook that has no work of its own and only answers other ranks, so that it
   * does not stand in the way of a deadlock report. `remove_hook` removes it. */
  void (*add_watch)(weft_progress_hook* hook);
  /* As `wait`, but it can fail, and says what it is about. `peer`, unless NULL, is the process that
   * it depends on: if that is lost before `over` comes true, the answer is WEFT_ERR_PROC_ABORTED.
   * A `communicator` that is not NULL ends it with its interruption, and in a fault-tolerant job,
   * if `peer` is NULL, with the death of any member. Otherwise the answer is WEFT_OK. The two, and
   * `tag` unless WEFT_NO_TAG, go on record for reports. A wait that a thread of the component's may
   * end must be `open_ended`. Waits. */
  weft_status (*wait_on)(const weft_wait* wait, const weft_communicator* communicator,
                         weft_peer* peer, int tag);
  /* For an `arm`, of a hook or a btl, that cannot promise a wake-up but need not spin. It calls
   * this and returns nonzero. This one sleep then lasts at most that long, and does not watch the
   * caller's descriptor, which may be readable for no good reason. Elsewhere it does nothing. */
  void (*sleep_briefly)(int64_t nanoseconds);
} weft_progress_services;

/* Call after a store to shared memory that the doorbell's owner may be waiting for. It costs one
 * load while the owner is awake: the sleeper sees to it that no store is missed. */
static inline void weft_ring(const weft_progress_services* progress, weft_doorbell* doorbell) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  if (__builtin_expect(__atomic_load_n(&doorbell->attention, __ATOMIC_RELAXED), 0) != 0) {
    progress->ring(doorbell);
  }
}

#endif
