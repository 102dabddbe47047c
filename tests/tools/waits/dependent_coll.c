/* A barrier whose waits depend on a peer. TEST_SCENE says what it does. */
#define weft_describe_component describe_sound_component
#include "examples/coll_relay/coll_relay.c"
#undef weft_describe_component

#include <string.h>

enum { lost_rank = 2, own_tag = 7 };

static weft_peer* lost;
static int turns;
static int has_cut;

/* The wait is well under way by then. */
static int cut_later(weft_progress_hook* self) {
  if (++turns < 200) {
    return 0;
  }
  host->progress->remove_hook(self);
  host->transport->connection_failed(lost, "the cable was cut");
  has_cut = 1;
  return 1;
}

static int stay_awake(weft_progress_hook* self) {
  (void)self;
  return 0;
}

static int never(void* unused) {
  (void)unused;
  return 0;
}

static int is_cut(void* unused) {
  (void)unused;
  return has_cut;
}

static weft_status run_scene(weft_coll_module* module, const weft_coll_call* call) {
  static weft_progress_hook hook = {.poll = cut_later, .arm = stay_awake, .descriptor = -1};
  const weft_wait endless = {.over = never, .what = "nothing"};
  const weft_communicator* communicator = ((Module*)module)->communicator;
  const char* scene = getenv("TEST_SCENE");
  (void)call;
  if (strcmp(scene, "circle") == 0) {
    const int next =
        (host->communicators->rank(communicator) + 1) % host->communicators->ranks(communicator);
    return host->progress->wait_on(&endless, communicator,
                                   host->communicators->peer(communicator, next), own_tag);
  }
  lost = host->communicators->peer(communicator, lost_rank);
  host->progress->add_hook(&hook);
  if (strcmp(scene, "handed_on") == 0) {
    return host->report->fail(WEFT_DECLINED, "the next component is to meet the loss");
  }
  const weft_wait until_cut = {.over = is_cut, .what = "the cut"};
  return host->progress->wait_on(strcmp(scene, "just_in_time") == 0 ? &until_cut : &endless, NULL,
                                 lost, WEFT_NO_TAG);
}

__attribute__((visibility("default"))) const weft_component* weft_describe_component(void) {
  static weft_coll dependent_table;
  static weft_component dependent;
  dependent_table = table;
  dependent_table.run = run_scene;
  dependent = component;
  dependent.table = &dependent_table;
  return &dependent;
}
