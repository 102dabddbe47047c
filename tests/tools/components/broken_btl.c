/* The example transport, with the fault that BROKEN_BTL names: corrupt, lose or reorder. It strikes
 * seldom, and only frames that are not tiny, as a real fault would. */
#define weft_describe_component describe_sound_component
#include "examples/btl_socket/btl_socket.c"
#undef weft_describe_component

static struct {
  weft_endpoint* endpoint;
  uint32_t kind;
  weft_frame_header header;
  size_t size;
  unsigned char payload[largest_payload];
} held;

static void release_held(void) {
  if (held.endpoint != NULL &&
      send_frame(held.endpoint, held.kind, held.header, held.payload, held.size) == WEFT_OK) {
    held.endpoint = NULL;
  }
}

static weft_status send_badly(weft_endpoint* endpoint, uint32_t kind, weft_frame_header header,
                              const void* payload, size_t size) {
  static int frames = 0;
  const char* fault = getenv("BROKEN_BTL");
  if (size < 100 || ++frames % 500 != 0 || held.endpoint != NULL) {
    const weft_status status = send_frame(endpoint, kind, header, payload, size);
    if (status == WEFT_OK) {
      release_held();
    }
    return status;
  }
  memcpy(held.payload, payload, size);
  if (strcmp(fault, "corrupt") == 0) {
    held.payload[size / 2] ^= 4;
    return send_frame(endpoint, kind, header, held.payload, size);
  }
  held.endpoint = strcmp(fault, "reorder") == 0 ? endpoint : NULL;
  held.kind = kind;
  held.header = header;
  held.size = size;
  return WEFT_OK;
}

/* A frame that nothing has overtaken for long goes after all. */
static int progress_badly(void) {
  static int turns = 0;
  if (++turns % 50 == 0) {
    release_held();
  }
  return progress();
}

__attribute__((visibility("default"))) const weft_component* weft_describe_component(void) {
  static weft_btl broken_table;
  static weft_component broken;
  broken_table = table;
  broken_table.send = send_badly;
  broken_table.progress = progress_badly;
  broken = component;
  broken.table = &broken_table;
  return &broken;
}
