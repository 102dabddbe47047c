/* The dpm framework: dynamic processes. A component brings the leaders of two groups together, and
 * the core's `join_groups` does the rest. The core uses the one component of highest priority, and
 * opens it on first use. Every entry is required, and may wait.
 *
 * A collective entry is called on every rank of the intracommunicator `local`. What describes the
 * other side matters only at `root`, and is NULL elsewhere.
 */
#ifndef WEFT_DPM_H
#define WEFT_DPM_H

#include <weft/services/dynamic.h>

#define WEFT_DPM_VERSION \
  { 1, 0, 0 }

/* An entry of an MPI_Info. A list of them ends with a NULL key. */
typedef struct weft_dpm_hint {
  const char* key;
  const char* value;
} weft_dpm_hint;

/* One program of MPI_Comm_spawn_multiple. */
typedef struct weft_dpm_command {
  const char* const* arguments; /* The program comes first, and NULL last. */
  int ranks;                    /* At least 1. */
  const weft_dpm_hint* hints;
} weft_dpm_command;

typedef struct weft_dpm {
  size_t size;

  weft_status (*open_port)(const weft_dpm_hint* hints, char port[WEFT_PORT_NAME_SIZE]);
  weft_status (*close_port)(const char* port);

  /* Collective. */
  weft_status (*accept)(weft_communicator* local, int root, const char* port,
                        const weft_dpm_hint* hints, weft_communicator** intercommunicator);
  weft_status (*connect)(weft_communicator* local, int root, const char* port,
                         const weft_dpm_hint* hints, weft_communicator** intercommunicator);
  weft_status (*spawn)(weft_communicator* local, int root, const weft_dpm_command* commands,
                       size_t count, weft_communicator** intercommunicator);
  /* The other side of `spawn`, called by every rank of the new job during MPI_Init. */
  weft_status (*join_parent)(weft_communicator* world, const char* parent_port,
                             weft_communicator** intercommunicator);

  /* MPI_Comm_join. `self` holds this process alone. The socket is left open and empty. */
  weft_status (*join)(weft_communicator* self, int socket, weft_communicator** intercommunicator);

  weft_status (*publish)(const char* service, const char* port);
  weft_status (*lookup)(const char* service, char port[WEFT_PORT_NAME_SIZE]);
  weft_status (*unpublish)(const char* service, const char* port);
} weft_dpm;

#endif
