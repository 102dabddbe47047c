/* Messages between the ranks of a communicator, apart from the application's own. On an
 * intercommunicator, ranks are those of the remote group. */
#ifndef WEFT_SERVICES_MESSAGES_H
#define WEFT_SERVICES_MESSAGES_H

#include <weft/base.h>

/* Receives a communicator's active messages. The component owns it, and keeps it alive while it
 * listens. */
typedef struct weft_listener {
  /* Called during progress, perhaps on the background thread, in the order in which `source` sent.
   * The payload is aligned to 8 bytes. A failure ends the job. */
  weft_status (*receive)(struct weft_listener* self, int source, int tag, const void* payload,
                         size_t size);
} weft_listener;

/* The components of a communicator share its tags, so use those of `weft_component.first_tag`. The
 * tags that are not negative are left to components built for 1.0, of which vendors' start here. */
enum { WEFT_FIRST_VENDOR_TAG = 0x40000000 };

typedef struct weft_message_services {
  size_t size;

  /* Matched messages, with MPI's ordering but no wildcards. Each
   * answers WEFT_OK, WEFT_PENDING or an error. The buffer's memory lives until completion; the core
   * holds on to its type. A message that is too long completes with WEFT_ERR_TRUNCATE. By then
   * `*received`, unless that is NULL, holds the bytes that came. The death of `rank`, and an
   * interruption of the communicator, are always reported through the completion. */
  weft_status (*send)(weft_communicator* communicator, int rank, int tag, const weft_buffer* buffer,
                      weft_completion* completion);
  weft_status (*receive)(weft_communicator* communicator, int rank, int tag,
                         const weft_buffer* buffer, weft_completion* completion, int64_t* received);

  /* Active messages, which wait for no match. A communicator has one listener at most, and NULL
   * removes it. Messages that came early are handed over before `listen` returns. */
  void (*listen)(weft_communicator* communicator, weft_listener* listener);
  /* The largest payload that `rank` takes, and the size at which to cut longer data. */
  weft_status (*payload_limit)(weft_communicator* communicator, int rank, size_t* limit);
  /* Room for a payload, aligned to 8 bytes: in the transport, or in a queue if that is full. Fill
   * it and `commit` it, calling only data services in between. Neither waits nor calls back. */
  weft_status (*reserve)(weft_communicator* communicator, int rank, size_t size, void** payload);
  weft_status (*commit)(weft_communicator* communicator, int rank, int tag);
  /* Nonzero while messages to `rank` are queued. A sender of much data waits for zero. */
  int (*congested)(weft_communicator* communicator, int rank);
} weft_message_services;

#endif
