/* What it takes to start other jobs and to join up with them. */
#ifndef WEFT_SERVICES_DYNAMIC_H
#define WEFT_SERVICES_DYNAMIC_H

#include <weft/base.h>
#include <weft/services/progress.h>

/* Room for a port's name and its closing null. It is less than MPI_MAX_PORT_NAME, so that programs
 * built for MPICH's smaller limit can hold it. */
#define WEFT_PORT_NAME_SIZE 256

/* In a program's environment, it replaces the MPI_APPNUM that the launcher would give. */
#define WEFT_APPNUM_VARIABLE "WEFT_LAUNCHER_APPNUM"

/* A way for the leaders of two groups to talk before a btl joins them. The component owns it. */
typedef struct weft_bridge {
  /* Finds the other leader. Waits. */
  weft_status (*reach)(struct weft_bridge* self);
  /* Sends `ours` while the other leader does the same. `*theirs` lives until the next call. Waits.
   */
  weft_status (*trade)(struct weft_bridge* self, weft_run ours, weft_run* theirs);
  /* The groups have met, and are of different jobs, so the bridge stays until they part. `first` is
   * rank 0 of the other group. */
  void (*linked)(struct weft_bridge* self, const weft_peer* first);
  /* The last call, and always made: when the groups have failed to meet, or have parted. It may
   * come during progress. */
  void (*close)(struct weft_bridge* self);
} weft_bridge;

/* Some ranks of a job that is to be started. Both lists end with NULL. */
typedef struct weft_program {
  const char* const* arguments; /* The program comes first. */
  int ranks;
  const char* directory;          /* Absolute. */
  const char* host;               /* NULL to leave it to the launcher. */
  const char* const* environment; /* NAME=VALUE, on top of what the ranks would inherit. */
} weft_program;

typedef struct weft_dynamic_services {
  size_t size;

  /* Collective over the intracommunicator `local`, and over a group that does the same at the far
   * end of the bridge. Only `root` passes a bridge; if that fails, every rank does. The processes
   * swap records, having first opened their network btls if they must. The component passes the
   * intercommunicator on to the core. Waits. */
  weft_status (*join_groups)(weft_communicator* local, int root, weft_bridge* bridge,
                             weft_communicator** intercommunicator);

  /* Asks the launcher for a new job, starting a launcher if there is none. The new ranks pass
   * `parent_port` to their dpm's `join_parent`. Waits. */
  weft_status (*spawn)(const weft_program* programs, size_t count, const char* parent_port);
  /* Nonzero if `spawn` can start ranks on other machines. */
  int (*spawns_remotely)(void);

  /* The launcher's name service, which reaches its ranks on other machines. Each answers
   * WEFT_DECLINED, with no reason, if there is none or the name is not found. They wait. */
  weft_status (*publish)(const char* service, const char* port);
  weft_status (*lookup)(const char* service, char port[WEFT_PORT_NAME_SIZE]);
  weft_status (*unpublish)(const char* service);

  /* Since 1.1. */

  /* For a bridge's `reach` and `trade`: as `weft_progress_services.wait`, but it fails once the
   * groups can no longer meet. That is when the communicator is revoked, or in a fault-tolerant
   * job when one of its ranks or the first of those that `reach` has spawned dies. Waits. */
  weft_status (*wait_for_other_side)(const weft_wait* wait);
} weft_dynamic_services;

#endif
