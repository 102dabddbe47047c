/* The btl framework: byte transfer. A btl carries frames to a peer reliably and in order, and knows
 * nothing of what they mean. Five entries are required; the rest only add speed. No entry waits for
 * a peer to call MPI, and only `progress` delivers frames. The component's `open` may do its slow
 * work in `weft_progress_services.run_blocking`. */
#ifndef WEFT_BTL_H
#define WEFT_BTL_H

#include <weft/base.h>

#define WEFT_BTL_VERSION \
  { 1, 1, 0 }

enum {
  WEFT_BTL_MIN_PAYLOAD = 1024, /* Every endpoint takes frames with this much payload. */
  WEFT_BTL_MAX_TICKET = 512    /* The longest ticket or key. */
};

/* Each frame has a kind below 256, this header, and a payload. The btl carries all three as they
 * are. */
typedef struct weft_frame_header {
  uint64_t words[2];
} weft_frame_header;

typedef enum weft_btl_reach {
  /* Offered only peers on this node. */
  WEFT_BTL_NODE,
  /* Offered every peer. Left closed while a node btl of higher priority covers the whole job. It
   * does open under another network btl, which may fail on some host or decline a peer. */
  WEFT_BTL_NETWORK
} weft_btl_reach;

/* The btl's own types. */
typedef struct weft_endpoint weft_endpoint;
typedef struct weft_offer weft_offer;
typedef struct weft_region weft_region;
typedef struct weft_remote_region weft_remote_region;

/* What `connect` hands back. */
typedef struct weft_connection {
  weft_endpoint* endpoint;
  /* The largest payload of a frame. */
  size_t max_payload;
  /* Messages up to this size travel without waiting for their receive. At most `max_payload`. */
  size_t eager_limit;
  /* The payload at which to cut a message into frames, be it eager or not. At most `max_payload`.
   */
  size_t fragment_size;
} weft_connection;

/* Bytes by which a peer finds memory of ours. */
typedef struct weft_ticket {
  size_t size;
  unsigned char bytes[WEFT_BTL_MAX_TICKET];
} weft_ticket;

typedef enum weft_atomic_operation {
  WEFT_ATOMIC_ADD,
  WEFT_ATOMIC_SWAP,
  WEFT_ATOMIC_COMPARE_SWAP
} weft_atomic_operation;

/* An atomic update of an aligned integer of 4 or 8 bytes. */
typedef struct weft_atomic {
  weft_atomic_operation operation;
  size_t width;
  uint64_t operand;
  uint64_t compare;
  void* result; /* Receives the old value; lives until completion. */
} weft_atomic;

/* Since 1.1. Something that a btl can send through, such as a port of an adapter. */
typedef struct weft_device {
  size_t size;
  const char* name;
  const char* kind;  /* A word or two: "InfiniBand", "TCP". */
  const char* state; /* Likewise: "up", "down". */
  /* NULL if the btl would use it with the present parameters, and otherwise why not. */
  const char* why_unused;
} weft_device;

/* Since 1.1. `add` copies the device and its strings. */
typedef struct weft_device_list {
  void (*add)(struct weft_device_list* self, const weft_device* device);
} weft_device_list;

/* Since 1.1. A payload that is still to be written. `pack` fills `room` with its bytes from
 * `offset` on, cannot fail, and calls no entry of the btl. */
typedef struct weft_packer {
  void (*pack)(struct weft_packer* self, size_t offset, weft_run room);
} weft_packer;

struct weft_host;

typedef struct weft_btl {
  size_t size;
  weft_btl_reach reach;

  /* Required. */

  /* The bytes that peers pass to `connect`. They live until the component closes. */
  weft_run (*address)(void);
  /* Called on first use of a peer, which need not be calling MPI. WEFT_DECLINED passes the peer to
   * the next btl, and must be the answer at both ends or at neither.
   *
   * Since 1.1 it may fill in all of `connection`, with an endpoint that is not NULL and that no
   * other connection has, and answer WEFT_PENDING. Unless `disconnect` comes first, it then owes
   * the transport services a call of `connected` or `connection_failed`, and must give up in time:
   * no deadlock is reported meanwhile. Until then the core queues frames, and calls no `send`,
   * `reserve`, `put`, `get` or `atomic` with the endpoint. It may call the other entries: let
   * `offer` and `fetch` decline if they cannot work yet. The peer may be connecting to us too, and
   * frames from it may be delivered at any time. */
  weft_status (*connect)(weft_peer* peer, weft_run address, weft_connection* connection);
  /* Ends an endpoint. Frames already sent still arrive. The peer may be connected again later. */
  void (*disconnect)(weft_endpoint* endpoint);
  /* Takes a frame (WEFT_OK) or has no room (WEFT_RETRY). After WEFT_RETRY, new room must end a
   * sleep like an arrival. A frame that was taken should arrive without further calls here; if it
   * cannot, see `weft_transport_services.hold_endpoint`. */
  weft_status (*send)(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                      const void* payload, size_t size);
  /* Hands frames that have arrived to `weft_transport_services.deliver`, and runs completions.
   * Returns nonzero if anything happened. */
  int (*progress)(void);

  /* Optional: sleeping. Without `arm`, an idle process polls this btl every millisecond. */

  /* Called last before sleeping. Returns nonzero once the next event is sure to ring our doorbell
   * or make `descriptor` readable, and zero to prevent this sleep. Since 1.1, a btl that cannot be
   * sure calls `weft_progress_services.sleep_briefly` and returns nonzero. */
  int (*arm)(void);
  /* Asked once, after `open`. */
  int (*descriptor)(void);

  /* Optional, both or neither: sending without a copy. `reserve` returns room for a payload,
   * aligned to 8 bytes, or NULL where `send` would answer WEFT_RETRY. The next call to this btl is
   * then `commit`, with the same size. */
  void* (*reserve)(weft_endpoint* endpoint, size_t size);
  weft_status (*commit)(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                        size_t size);

  /* Optional, all or none: moving a long message with a single copy. The sender offers its runs,
   * the core carries the ticket across, the receiver fetches, and the sender withdraws. Either side
   * may answer WEFT_DECLINED, with no reason, and the message then travels in frames; `fetch` may
   * also complete with it. Arrays of runs live until the withdrawal and the completion. The
   * receiver's runs may hold fewer bytes than were offered. */
  weft_status (*offer)(weft_endpoint* endpoint, const weft_run* runs, size_t run_count,
                       weft_ticket* ticket, weft_offer** offer);
  weft_status (*fetch)(weft_endpoint* endpoint, weft_run ticket, const weft_run* runs,
                       size_t run_count, weft_completion* completion);
  void (*withdraw)(weft_endpoint* endpoint, weft_offer* offer);

  /* Optional, all or none: access to a peer's memory. `expose` and `attach` may answer
   * WEFT_DECLINED, and so may `put` and `get` at any time, with no reason. Completion of a put
   * means that the data is in the target's memory. Local memory lives until completion. Accesses
   * are not ordered with each other or with frames. */
  weft_status (*expose)(weft_run memory, weft_ticket* key, weft_region** region);
  void (*conceal)(weft_region* region);
  weft_status (*attach)(weft_endpoint* endpoint, weft_run key, weft_remote_region** region);
  void (*detach)(weft_remote_region* region);
  weft_status (*put)(weft_endpoint* endpoint, weft_remote_region* region, uint64_t address,
                     weft_run local, weft_completion* completion);
  weft_status (*get)(weft_endpoint* endpoint, weft_remote_region* region, uint64_t address,
                     weft_run local, weft_completion* completion);

  /* Optional, with the above. Atomic only against other calls of this entry. */
  weft_status (*atomic)(weft_endpoint* endpoint, weft_remote_region* region, uint64_t address,
                        const weft_atomic* atomic, weft_completion* completion);

  /* Since 1.1. */

  /* Optional, both or neither: registrations of local memory, which the core keeps for reuse. See
   * `weft_transport_services.borrow_registration`, which alone calls `register_memory`. Unless
   * `written` is nonzero the memory is only to be read, and may be read-only. Any answer but
   * WEFT_OK is a refusal, and needs no reason.
   *
   * `deregister_memory` must not touch the memory, which may be unmapped by then, or hold something
   * else: a program may free the buffer of an inactive persistent request before the request. It
   * comes once the core has stopped vouching for the memory and the last borrower has returned the
   * registration. That is before `close`, and never in a forked child. */
  weft_status (*register_memory)(weft_run memory, int written, void** handle);
  void (*deregister_memory)(void* handle);

  /* Optional. Adds this machine's devices to `list`, those that would not be used too, for
   * `weft_info --devices`. It is called outside any job, in a process of its own, with no `query`
   * or `open`. Of `host`, only `report` and `parameters` may be used. */
  weft_status (*list_devices)(const struct weft_host* host, weft_device_list* list);

  /* Optional. As `send`, for a btl that gets room for a payload only in the course of sending it,
   * and so could `reserve` only a buffer of its own. Until this returns, the btl may have `payload`
   * pack any parts of the `size` bytes, in any order and more than once. */
  weft_status (*send_packed)(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                             weft_packer* payload, size_t size);
} weft_btl;

#endif
