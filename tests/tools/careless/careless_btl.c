/* The example transport, with registrations and a mistake. */
#define weft_describe_component describe_sound_component
#include "examples/btl_socket/btl_socket.c"
#undef weft_describe_component

#include <sys/mman.h>

#include "mistake.h"

/* NOLINTBEGIN(misc-unused-parameters): the callers fix these signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static weft_btl careless_table;
static const weft_registration* kept;

static weft_run give_address(void) {
  return MAKES("no_address") ? (weft_run){NULL, 8} : table.address();
}

static weft_status connect_carelessly(weft_peer* peer, weft_run where,
                                      weft_connection* connection) {
  const weft_status status = connect_to(peer, where, connection);
  if (MAKES("connected_in_connect")) {
    host->transport->connected(connection->endpoint);
  } else if (MAKES("no_endpoint")) {
    connection->endpoint = NULL;
  } else {
    return status;
  }
  return WEFT_PENDING;
}

static weft_status send_carelessly(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                                   const void* payload, size_t size) {
  if (MAKES("connected_in_send")) {
    host->transport->connected(endpoint);
  }
  return send_frame(endpoint, kind, header, payload, size);
}

static weft_status register_memory(weft_run memory, int written, void** handle) {
  *handle = memory.base;
  return WEFT_OK;
}

static void deregister_memory(void* handle) {
  puts(msync(handle, 1, MS_ASYNC) == 0 ? "deregistered" : "deregistered, and unmapped");
}

static weft_status offer(weft_endpoint* endpoint, const weft_run* runs, size_t run_count,
                         weft_ticket* ticket, weft_offer** made) {
  if (MAKES("returns_late")) {
    host->transport->return_registration(kept);
  }
  kept = host->transport->borrow_registration(&careless_table, runs[0], 0);
  host->transport->return_registration(kept);
  if (MAKES("returns_twice")) {
    host->transport->return_registration(kept);
  }
  ticket->size = WEFT_BTL_MAX_TICKET + (MAKES("long_ticket") ? 1 : 0);
  return MAKES("long_ticket") ? WEFT_OK : WEFT_DECLINED;
}

static weft_status fetch(weft_endpoint* endpoint, weft_run ticket, const weft_run* runs,
                         size_t run_count, weft_completion* completion) {
  return WEFT_DECLINED;
}

static void withdraw(weft_endpoint* endpoint, weft_offer* made) {}

__attribute__((visibility("default"))) const weft_component* weft_describe_component(void) {
  static weft_component careless;
  careless_table = table;
  careless_table.address = give_address;
  careless_table.connect = connect_carelessly;
  careless_table.send = send_carelessly;
  careless_table.offer = offer;
  careless_table.fetch = fetch;
  careless_table.withdraw = withdraw;
  careless_table.register_memory = register_memory;
  careless_table.deregister_memory = deregister_memory;
  careless = component;
  careless.table = &careless_table;
  return &careless;
}

/* NOLINTEND(misc-unused-parameters) */
