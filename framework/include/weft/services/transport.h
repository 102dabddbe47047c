/* What a btl tells the core. */
#ifndef WEFT_SERVICES_TRANSPORT_H
#define WEFT_SERVICES_TRANSPORT_H

#include <weft/btl.h>

/* Since 1.1. What `weft_btl.register_memory` was asked for, and what it handed back. */
typedef struct weft_registration {
  weft_run memory;
  void* handle;
} weft_registration;

typedef struct weft_transport_services {
  size_t size;
  /* Hands over one frame, from `weft_btl.progress` only. Before 1.1 the payload had to be aligned
   * to 8 bytes. The core always takes the frame, and may call any entry of the btl but `progress`
   * meanwhile. It returns nonzero if a blocked call has just become free to return; the btl may
   * then leave further frames for its next turn, which spares them a copy. */
  int (*deliver)(weft_peer* from, uint32_t kind, weft_frame_header header, const void* payload,
                 size_t size);
  /* Like `hold_endpoint` and `release_endpoint`, for a btl whose endpoints share one queue. They
   * hold back the sends to every peer. */
  void (*hold_output)(void);
  void (*release_output)(void);
  /* Reports a lost peer. Ends the job and does not return, but see the end of this file. */
  void (*peer_failed)(weft_peer* peer, const char* reason);

  /* Since 1.1. */

  /* For a btl that has taken frames which only its `progress` can push out. While an endpoint has
   * a hold outstanding, no send to it completes. Holds are counted, and outlast `disconnect`. */
  void (*hold_endpoint)(weft_endpoint* endpoint);
  void (*release_endpoint)(weft_endpoint* endpoint);
  /* For a btl that notices when a connection ends. Answers nonzero if the peer had finalized, and
   * was free to go; a later frame for it should then fail. Otherwise call `connection_failed`. */
  int (*peer_left)(weft_peer* peer);
  /* Reports that frames can no longer pass to or from a peer, for good. If the program handles
   * errors, the operations that depend on the peer fail with `reason`, and this returns; otherwise
   * it ends the job. Any entry may call it, and more than once; `send` then answers WEFT_RETRY, and
   * `commit` WEFT_OK. The endpoint, if there is one, stays valid until `disconnect`. The btl must
   * still complete its pending fetches and accesses and release its holds, and may not read an
   * offer once it is withdrawn. Frames that it still delivers from the peer are dropped. */
  void (*connection_failed)(weft_peer* peer, const char* reason);
  /* Ends a `connect` that answered WEFT_PENDING: the core may now send. Call it from
   * `weft_btl.progress` only, which then returns nonzero. */
  void (*connected)(weft_endpoint* endpoint);
  /* A registration that covers `memory`, the local side of a transfer, for the btl whose
   * `weft_component.table` is `btl`. `written` is nonzero if the transfer writes there. It is NULL
   * unless the core can vouch that the pages stay in place, as for memory from MPI_Alloc_mem, an
   * exposed window or an active persistent request. The btl then registers for this transfer alone.
   * Borrow for each transfer, and return once, when it has ended; returning NULL does nothing.
   * These two may call `register_memory` and `deregister_memory`. */
  const weft_registration* (*borrow_registration)(const weft_btl* btl, weft_run memory,
                                                  int written);
  void (*return_registration)(const weft_registration* registration);
} weft_transport_services;

/* Since 1.1, in a job that is `fault_tolerant`:
 * - `peer_failed` returns, with the effect of `connection_failed`. The entry that called it may
 *   give any answer. From then on `hold_output` keeps no send back, and the background thread
 *   calls `progress` while it lasts, since a btl of 1.0 may never release a lost peer's frames.
 * - WEFT_ERR_PROC_ABORTED, from any entry that has an endpoint or a peer, also has that effect.
 * - A peer may fail without the btl's noticing. A failure watch tells; the btl then owes what it
 *   does after `connection_failed`. */

#endif
