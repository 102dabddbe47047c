/* The example transport of 1.0, if its author had relied on `peer_failed` not to return. After that
 * call it does what TRUSTING_BTL names: "abort", or "hold" its output for a frame that can never
 * go. Build it against the headers of 1.0. */
#define weft_describe_component describe_sound_component
#include "../frozen/1.0/examples/btl_socket/btl_socket.c"
#undef weft_describe_component

static weft_status send_trustingly(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                                   const void* payload, size_t size) {
  const weft_status status = send_frame(endpoint, kind, header, payload, size);
  if (status <= WEFT_OK) {
    return status;
  }
  if (strcmp(getenv("TRUSTING_BTL"), "abort") == 0) {
    abort();
  }
  puts("holding");
  host->transport->hold_output();
  return WEFT_OK;
}

__attribute__((visibility("default"))) const weft_component* weft_describe_component(void) {
  static weft_btl trusting_table;
  static weft_component trusting;
  trusting_table = table;
  trusting_table.send = send_trustingly;
  trusting = component;
  trusting.table = &trusting_table;
  return &trusting;
}
