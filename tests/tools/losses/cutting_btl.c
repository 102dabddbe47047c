/* The example transport, which reports a live connection as lost when the program tells it to, and
 * goes on delivering whatever arrives on it. */
#define weft_describe_component describe_sound_component
#include "examples/btl_socket/btl_socket.c"
#undef weft_describe_component

#include "cutter.h"

/* The core's clearance, fragment and finish; and a kind of our own. */
enum { first_naming_kind = 2, last_naming_kind = 4, news_of_cut = 255 };

typedef struct Recording {
  struct Recording* next;
  int rank;
  uint32_t kind;
  weft_frame_header header;
  size_t size;
  uint64_t payload[];
} Recording;

__attribute__((visibility("default"))) Cutter cutter;

static struct {
  weft_endpoint* endpoint;
  weft_completion* fetch;
  int is_cut;
  int must_be_told;
  int is_held;
} peers[most_ranks];
static Recording* recordings;
static const weft_transport_services* core;

static int rank_of(const weft_peer* peer) {
  return (int)host->peers->name(peer).rank;
}

/* A rank of our own job outlasts the reference. */
static weft_peer* peer_at(int rank) {
  weft_peer* peer = host->peers->find((weft_process_name){own_name.job, (uint64_t)rank});
  host->peers->release(peer);
  return peer;
}

static void cut(int rank) {
  peers[rank].must_be_told |= !peers[rank].is_cut && cutter.tell_peers;
  peers[rank].is_cut = 1;
  core->connection_failed(peer_at(rank), "the cable was cut");
}

static void count_frame(int rank) {
  if (cutter.cut_at_frame[rank] > 0 && --cutter.cut_at_frame[rank] == 0) {
    cut(rank);
  }
}

static int deliver_and_record(weft_peer* from, uint32_t kind, weft_frame_header header,
                              const void* payload, size_t size) {
  const int rank = rank_of(from);
  if (kind == news_of_cut) {
    peers[rank].is_cut = 1;
    cut(rank);
    return 0;
  }
  if (kind >= first_naming_kind && kind <= last_naming_kind) {
    Recording* made = malloc(sizeof *made + size);
    *made = (Recording){recordings, rank, kind, header, size};
    memcpy(made->payload, payload, size);
    recordings = made;
  }
  count_frame(rank);
  cutter.late_frames += peers[rank].is_cut;
  return core->deliver(from, kind, header, payload, size);
}

static weft_status open_cutting(const weft_host* services) {
  static weft_transport_services transport;
  static weft_host tapped;
  core = services->transport;
  transport = *core;
  transport.deliver = deliver_and_record;
  tapped = *services;
  tapped.transport = &transport;
  return open_component(&tapped);
}

static weft_status connect_and_note(weft_peer* peer, weft_run where, weft_connection* connection) {
  const weft_status status = connect_to(peer, where, connection);
  peers[rank_of(peer)].endpoint = connection->endpoint;
  return status;
}

static weft_status send_or_cut(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                               const void* payload, size_t size) {
  const int rank = rank_of(endpoint->peer);
  if (peers[rank].is_cut) {
    host->report->fatal(WEFT_ERR_INTERN, "the core sent a frame on a connection that has failed");
  }
  count_frame(rank);
  if (peers[rank].is_cut || cutter.no_room[rank]) {
    return WEFT_RETRY;
  }
  if (atomic_exchange(&cutter.hold[rank], 0)) {
    peers[rank].is_held = 1;
    core->hold_endpoint(endpoint);
  }
  return send_frame(endpoint, kind, header, payload, size);
}

static weft_status offer(weft_endpoint* endpoint, const weft_run* runs, size_t run_count,
                         weft_ticket* ticket, weft_offer** made) {
  (void)endpoint, (void)runs, (void)run_count, (void)made;
  if (!cutter.offer) {
    return WEFT_DECLINED;
  }
  ticket->size = 0;
  ++cutter.open_offers;
  return WEFT_OK;
}

static weft_status fetch(weft_endpoint* endpoint, weft_run ticket, const weft_run* runs,
                         size_t run_count, weft_completion* completion) {
  (void)ticket, (void)runs, (void)run_count;
  peers[rank_of(endpoint->peer)].fetch = completion;
  ++cutter.pending_fetches;
  return WEFT_PENDING;
}

static void withdraw(weft_endpoint* endpoint, weft_offer* made) {
  (void)endpoint, (void)made;
  --cutter.open_offers;
}

static void tend(int rank, int releasing) {
  if (atomic_exchange(&cutter.cut_now[rank], 0)) {
    cut(rank);
  }
  if (peers[rank].must_be_told) {
    peers[rank].must_be_told =
        send_frame(peers[rank].endpoint, news_of_cut, (weft_frame_header){{0}}, "", 0) != WEFT_OK;
  }
  if (peers[rank].is_held && releasing) {
    peers[rank].is_held = 0;
    core->release_endpoint(peers[rank].endpoint);
  }
  weft_completion* completion = peers[rank].fetch;
  if (peers[rank].is_cut && completion != NULL && releasing) {
    peers[rank].fetch = NULL;
    --cutter.pending_fetches;
    completion->done(completion, host->report->fail(WEFT_ERR_OTHER, "the fetch was cancelled"));
  }
}

static int progress_and_obey(void) {
  const int releasing = atomic_exchange(&cutter.release, 0);
  for (int rank = 0; rank < most_ranks; ++rank) {
    tend(rank, releasing);
  }
  if (cutter.replay) {
    for (const Recording* each = recordings; each != NULL; each = each->next) {
      core->deliver(peer_at(each->rank), each->kind, each->header, each->payload, each->size);
      ++cutter.replayed_frames;
    }
    cutter.replay = 0;
  }
  return progress();
}

__attribute__((visibility("default"))) const weft_component* weft_describe_component(void) {
  static weft_btl cutting_table;
  static weft_component cutting;
  cutting_table = (weft_btl){.size = sizeof(weft_btl),
                             .reach = WEFT_BTL_NODE,
                             .address = address,
                             .connect = connect_and_note,
                             .disconnect = disconnect,
                             .send = send_or_cut,
                             .progress = progress_and_obey,
                             .offer = offer,
                             .fetch = fetch,
                             .withdraw = withdraw};
  cutting = component;
  cutting.table = &cutting_table;
  cutting.open = open_cutting;
  return &cutting;
}
