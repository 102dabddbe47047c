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
} weft_job;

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
} weft_peer_services;

#endif
