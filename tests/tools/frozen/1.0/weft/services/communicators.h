/* Communicators, and the collectives that components need to set themselves up. */
#ifndef WEFT_SERVICES_COMMUNICATORS_H
#define WEFT_SERVICES_COMMUNICATORS_H

#include <weft/base.h>

typedef struct weft_communicator_services {
  size_t size;
  int (*rank)(const weft_communicator* communicator);
  int (*ranks)(const weft_communicator* communicator);
  /* The size of an intercommunicator's remote group, and 0 for an intracommunicator. */
  int (*remote_ranks)(const weft_communicator* communicator);
  /* The process that messages to `rank` go to. Valid while the communicator is. */
  weft_peer* (*peer)(const weft_communicator* communicator, int rank);

  /* Collective, on bytes, over an intracommunicator. They wait. */
  weft_status (*barrier)(weft_communicator* communicator);
  weft_status (*broadcast)(weft_communicator* communicator, weft_run data, int root);
  /* `all` has room for `mine.size` bytes from every rank. */
  weft_status (*allgather)(weft_communicator* communicator, weft_run mine, void* all);

  /* An intracommunicator over the local group of an intercommunicator, which owns it. It is made
   * with no communication. An intracommunicator answers with itself. */
  weft_status (*local_side)(weft_communicator* communicator, weft_communicator** local);
} weft_communicator_services;

#endif
