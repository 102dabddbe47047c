/* A collective component that composes: it splits a blocking barrier or broadcast into a node's
 * part and the leaders' part, and leaves each to the components that serve that level.
 * `--mca coll_base_verbose 2` shows it run. */
#include <stdlib.h>
#include <weft/coll.h>
#include <weft/component.h>

/* Our state for one communicator, which owns the two levels. The core's part comes first. */
typedef struct Module {
  weft_coll_module base;
  weft_communicator* communicator;
  weft_communicator* node;
  weft_communicator* leaders; /* NULL unless this rank leads its node. */
} Module;

static const weft_host* host;

/* Makes the same call on one level, unless this rank has no part in that. A failure does not stop
 * the later steps, which other ranks wait for; `*status` keeps the first. */
static void run_on(weft_communicator* level, weft_coll_call call, int root, weft_status* status) {
  if (level != NULL) {
    call.root = root;
    const weft_status answer = host->communicators->run(level, &call, sizeof call);
    *status = *status != WEFT_OK ? *status : answer;
  }
}

static weft_status barrier(const Module* module, const weft_coll_call* call) {
  weft_status status = WEFT_OK;
  run_on(module->node, *call, 0, &status);
  run_on(module->leaders, *call, 0, &status);
  run_on(module->node, *call, 0, &status);
  return status;
}

/* The root's node has the data first, then the leaders, and then the other nodes. */
static weft_status broadcast(const Module* module, const weft_coll_call* call) {
  const weft_communicator_services* services = host->communicators;
  int roots_leader = 0;
  int root_on_node = 0;
  int own_leader = 0;
  int own_rank_on_node = 0;
  services->ranks_in_levels(module->communicator, call->root, &roots_leader, &root_on_node);
  services->ranks_in_levels(module->communicator, services->rank(module->communicator), &own_leader,
                            &own_rank_on_node);
  weft_status status = WEFT_OK;
  if (own_leader == roots_leader) {
    run_on(module->node, *call, root_on_node, &status);
  }
  run_on(module->leaders, *call, roots_leader, &status);
  if (own_leader != roots_leader) {
    run_on(module->node, *call, 0, &status);
  }
  return status;
}

static weft_status run(weft_coll_module* module, const weft_coll_call* call) {
  if (call->kind == WEFT_COLL_BARRIER) {
    host->report->trace("coll", 2, "levels runs a barrier");
    return barrier((Module*)module, call);
  }
  host->report->trace("coll", 2, "levels runs a broadcast");
  return broadcast((Module*)module, call);
}

/* The core offers us the levels too. They have none of their own, so there we decline. */
static weft_status attach(weft_communicator* communicator, weft_coll_module** result) {
  Module made = {{.runs = WEFT_COLL_BIT(WEFT_COLL_BARRIER) | WEFT_COLL_BIT(WEFT_COLL_BROADCAST)},
                 communicator,
                 NULL,
                 NULL};
  const weft_status status = host->communicators->levels(communicator, &made.node, &made.leaders);
  if (status != WEFT_OK) {
    return status;
  }
  Module* module = malloc(sizeof *module);
  if (module == NULL) {
    return host->report->fail(WEFT_ERR_NO_MEM, "coll levels is out of memory");
  }
  *module = made;
  *result = &module->base;
  return WEFT_OK;
}

static void detach(weft_coll_module* module) {
  free(module);
}

static weft_status open_component(const weft_host* services) {
  host = services;
  return weft_require_host(host);
}

static const weft_coll table = {
    .size = sizeof(weft_coll), .attach = attach, .detach = detach, .run = run};

static const weft_component component = {.size = sizeof(weft_component),
                                         .base_version = WEFT_BASE_VERSION,
                                         .framework_version = WEFT_COLL_VERSION,
                                         .version = {1, 0, 0},
                                         .framework = "coll",
                                         .name = "levels",
                                         .summary = "An example: collectives in two levels",
                                         .priority = 70,
                                         .table = &table,
                                         .open = open_component};

const weft_component* weft_describe_component(void) {
  return &component;
}
