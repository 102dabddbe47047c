/* The example collective component, which claims the kind of operation that BROKEN_COLL numbers,
 * and does nothing for it. */
#define weft_describe_component describe_sound_component
#include "examples/coll_relay/coll_relay.c"
#undef weft_describe_component

static weft_status attach_to_do_nothing(weft_communicator* communicator,
                                        weft_coll_module** result) {
  const weft_status status = attach(communicator, result);
  if (status == WEFT_OK) {
    (*result)->runs = WEFT_COLL_BIT(atoi(getenv("BROKEN_COLL")));
  }
  return status;
}

static weft_status do_nothing(weft_coll_module* module, const weft_coll_call* call) {
  (void)module;
  (void)call;
  return WEFT_OK;
}

__attribute__((visibility("default"))) const weft_component* weft_describe_component(void) {
  static weft_coll broken_table;
  static weft_component broken;
  broken_table = table;
  broken_table.attach = attach_to_do_nothing;
  broken_table.run = do_nothing;
  broken = component;
  broken.table = &broken_table;
  return &broken;
}
