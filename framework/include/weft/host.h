/* The services that the core hands to a component, grouped by subject. Each group has its own
 * header under services/. */
#ifndef WEFT_HOST_H
#define WEFT_HOST_H

#include <weft/base.h>
#include <weft/services/communicators.h>
#include <weft/services/data.h>
#include <weft/services/dynamic.h>
#include <weft/services/files.h>
#include <weft/services/hints.h>
#include <weft/services/memory.h>
#include <weft/services/messages.h>
#include <weft/services/parameters.h>
#include <weft/services/peers.h>
#include <weft/services/progress.h>
#include <weft/services/remote.h>
#include <weft/services/report.h>
#include <weft/services/transport.h>

typedef struct weft_host {
  size_t size;
  const struct weft_report_services* report;
  const struct weft_parameter_services* parameters;
  const struct weft_peer_services* peers;
  const struct weft_progress_services* progress;
  const struct weft_memory_services* memory;
  const struct weft_transport_services* transport;
  const struct weft_data_services* data;
  const struct weft_message_services* messages;
  const struct weft_remote_services* remote;
  const struct weft_communicator_services* communicators;
  const struct weft_dynamic_services* dynamic;
  /* Since 1.1. */
  const struct weft_hint_services* hints;
  const struct weft_file_services* files;
} weft_host;

#endif
