/* Processes: their names, where they run, and the records that say how to reach them. */
#ifndef WEFT_SERVICES_PEERS_H
#define WEFT_SERVICES_PEERS_H

#include <weft/base.h>
#include <weft/services/progress.h>

/* Names a process among all jobs. */
typedef struct weft_process_name {
  uint64_t job;
  uint64_t rank;
} weft_process_name;

/* This process's place in its job. Pretend nodes count as nodes. */
typedef struct weft_job {
  size_t size;
  weft_process_name self;
  int ranks;
  int ranks_on_node;
  /* The parent process that started this machine's ranks, or 0 with no launcher. */
  int launcher_pid;

  /* Since 1.1. */

  /* This process's place among the job's ranks on its node, from 0, in order of rank. */
  int local_rank;
  /* What `weft_peer_services.node` gives for this process. */
  uint64_t node;
  /* Nonzero if the job goes on when a process dies. */
  int fault_tolerant;
} weft_job;

/* Since 1.1. Where on its machine this process runs. */
typedef struct weft_binding {
  size_t size;
  /* The CPUs that it may use, in rising order, as Linux numbers them. */
  const int* cpus;
  int cpu_count;
  /* The one part of each kind that holds all those CPUs, or -1 if they spread over several. The
   * numbers are hwloc's logical ones, and are the same in every process on the machine. */
  int package;
  int numa_domain;
  int l3_cache;
  int core;
} weft_binding;

/* Since 1.1. The component owns it, and keeps it alive while it is added. */
typedef struct weft_failure_watch {
  /* Called during progress, perhaps on the background thread, after a process has failed or a
   * communicator has been interrupted. It may also be called when nothing has changed. */
  void (*changed)(struct weft_failure_watch* self);
} weft_failure_watch;

typedef struct weft_peer_services {
  size_t size;
  const weft_job* (*job)(void);
  /* The peer of that name, known yet or not, with a reference for the caller to release. */
  weft_peer* (*find)(weft_process_name name);
  void (*release)(weft_peer* peer);
  weft_process_name (*name)(const weft_peer* peer);
  /* For messages: "rank 3", or "rank 0 of job 5f3a9c01". Valid until this thread's next call. */
  const char* (*describe)(const weft_peer* peer);
  /* A number that is equal for peers on one node and differs between nodes. */
  uint64_t (*node)(weft_peer* peer);
  /* The doorbell of a peer on this node, this process included; valid while the peer is. */
  weft_status (*doorbell)(weft_peer* peer, weft_doorbell** doorbell);

  /* Since 1.1. */

  /* The binding of the thread that asks first; valid for good. That call loads the machine's
   * topology and counts as "waits", so of all the `open` entries only a btl's may make it. */
  weft_status (*binding)(const weft_binding** binding);
  /* NULL unless the peer has failed, and then why. That stays so. */
  const char* (*failure)(const weft_peer* peer);
  /* The peers that have failed, from index 0 in the order in which that became known, and then
   * NULL. They are valid for good. */
  weft_peer* (*failed)(size_t index);
  /* Both may be called from a watch. */
  void (*add_failure_watch)(weft_failure_watch* watch);
  void (*remove_failure_watch)(weft_failure_watch* watch);
} weft_peer_services;

#endif
