/* A btl that carries nothing. The entry that btl_unruly_entry names answers btl_unruly_status, with
 * btl_unruly_reason if there is one. Otherwise it opens, and declines every peer. */
#include <stdlib.h>
#include <string.h>
#include <weft/btl.h>
#include <weft/component.h>

static const weft_host* host;
/* It names those of these variables that are set when it opens. */
static const char* const marks[] = {"UNRULY_MARK", "OTHER_MARK"};

static int is_chosen(const char* entry) {
  return strcmp(host->parameters->text("btl_unruly_entry"), entry) == 0;
}

static weft_status misbehave(void) {
  const char* reason = host->parameters->text("btl_unruly_reason");
  const weft_status status = (weft_status)host->parameters->integer("btl_unruly_status");
  return reason[0] != '\0' ? host->report->fail(status, reason) : status;
}

static weft_run address(void) {
  return (weft_run){&host, 1};
}

static weft_status connect_peer(weft_peer* peer, weft_run theirs, weft_connection* connection) {
  (void)theirs;
  if (is_chosen("send")) {
    *connection = (weft_connection){(weft_endpoint*)peer, 4096, 4096, 4096};
    return WEFT_OK;
  }
  return is_chosen("connect") ? misbehave() : host->report->fail(WEFT_DECLINED, "it never does");
}

static void disconnect_peer(weft_endpoint* endpoint) {
  (void)endpoint;
}

static weft_status send_frame(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                              const void* payload, size_t size) {
  (void)endpoint, (void)kind, (void)header, (void)payload, (void)size;
  return misbehave();
}

static int progress(void) {
  return 0;
}

static weft_status open_component(const weft_host* services) {
  host = services;
  for (size_t index = 0; index < sizeof marks / sizeof *marks; ++index) {
    if (getenv(marks[index]) != NULL) {
      host->report->warn(marks[index]);
    }
  }
  return is_chosen("open") ? misbehave() : WEFT_OK;
}

static const weft_parameter parameters[] = {
    {"entry", WEFT_PARAMETER_TEXT, 9, "", "The entry that misbehaves."},
    {"status", WEFT_PARAMETER_INTEGER, 9, "16", "What it answers.", -1000, 100000},
    {"reason", WEFT_PARAMETER_TEXT, 9, "", "The reason that it gives."}};

const weft_component* weft_describe_component(void) {
  static const weft_btl table = {sizeof table,    WEFT_BTL_NETWORK, address, connect_peer,
                                 disconnect_peer, send_frame,       progress};
  static const weft_component component = {.size = sizeof component,
                                           .base_version = WEFT_BASE_VERSION,
                                           .framework_version = WEFT_BTL_VERSION,
                                           .framework = "btl",
                                           .name = "unruly",
                                           .priority = 200,
                                           .parameters = parameters,
                                           .parameter_count = 3,
                                           .table = &table,
                                           .open = open_component,
                                           .variable_prefixes = "UNRULY_"};
  return &component;
}
