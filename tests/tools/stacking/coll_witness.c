/* A coll of interface 1.0 that serves nothing, and says which communicators come and go: by the
 * world's ranks, in their order. */
#include <stdio.h>
#include <stdlib.h>
#include <weft/coll.h>
#include <weft/component.h>

typedef struct Module {
  weft_coll_module base;
  weft_communicator* communicator;
} Module;

static const weft_host* host;

static void say(const char* event, const weft_communicator* communicator) {
  char line[256];
  int length = snprintf(line, sizeof line, "%d %s", (int)host->peers->job()->self.rank, event);
  for (int rank = 0; rank < host->communicators->ranks(communicator); ++rank) {
    const weft_process_name name = host->peers->name(host->communicators->peer(communicator, rank));
    length += snprintf(line + length, sizeof line - (size_t)length, " %d", (int)name.rank);
  }
  puts(line);
  fflush(stdout);
}

static weft_status attach(weft_communicator* communicator, weft_coll_module** result) {
  Module* module = calloc(1, sizeof *module);
  if (module == NULL) {
    return host->report->fail(WEFT_ERR_NO_MEM, "coll witness is out of memory");
  }
  module->communicator = communicator;
  say("attach", communicator);
  *result = &module->base;
  return WEFT_OK;
}

static void detach(weft_coll_module* module) {
  say("detach", ((Module*)module)->communicator);
  free(module);
}

static weft_status run(weft_coll_module* module, const weft_coll_call* call) {
  (void)module;
  (void)call;
  return WEFT_DECLINED;
}

static weft_status open_component(const weft_host* services) {
  host = services;
  return WEFT_OK;
}

static const weft_coll table = {
    .size = sizeof(weft_coll), .attach = attach, .detach = detach, .run = run};

static const weft_component component = {.size = sizeof(weft_component),
                                         .base_version = WEFT_BASE_VERSION,
                                         .framework_version = WEFT_COLL_VERSION,
                                         .version = {1, 0, 0},
                                         .framework = "coll",
                                         .name = "witness",
                                         .summary = "Says which communicators come and go",
                                         .priority = 1,
                                         .table = &table,
                                         .open = open_component};

const weft_component* weft_describe_component(void) {
  return &component;
}
