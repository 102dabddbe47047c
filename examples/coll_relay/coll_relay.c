/* A collective component that takes over one operation, and leaves the rest to others: the blocking
 * barrier, as a baton that goes twice round the ranks. `--mca coll_base_verbose 2` shows it run. */
#include <stdlib.h>
#include <weft/coll.h>
#include <weft/component.h>

/* Our state for one communicator. The core's part comes first. */
typedef struct Module {
  weft_coll_module base;
  weft_communicator* communicator;
} Module;

/* The end of one message. */
typedef struct Ending {
  weft_completion completion;
  weft_status status;
} Ending;

static const weft_host* host;
static int first_tag; /* The core sets it. */

static void note_end(weft_completion* completion, weft_status status) {
  ((Ending*)completion)->status = status;
}

static int has_ended(void* ending) {
  return ((Ending*)ending)->status != WEFT_PENDING;
}

/* Sends the baton to the next rank, or receives it from the one before, and waits for that. */
static weft_status move_baton(weft_communicator* communicator, int sending) {
  const int ranks = host->communicators->ranks(communicator);
  const int other = (host->communicators->rank(communicator) + (sending ? 1 : ranks - 1)) % ranks;
  const weft_buffer nothing = {NULL, 0, host->data->byte()};
  Ending ending = {{note_end}, WEFT_PENDING};
  const weft_status started =
      sending ? host->messages->send(communicator, other, first_tag, &nothing, &ending.completion)
              : host->messages->receive(communicator, other, first_tag, &nothing,
                                        &ending.completion, NULL);
  if (started != WEFT_PENDING) {
    return started;
  }
  host->progress->wait(&(weft_wait){.over = has_ended, .context = &ending, .what = "the baton"});
  return ending.status;
}

/* After one lap, rank 0 knows that all have come. The second lap tells the others. */
static weft_status run(weft_coll_module* module, const weft_coll_call* call) {
  (void)call;
  weft_communicator* communicator = ((Module*)module)->communicator;
  const int starts = host->communicators->rank(communicator) == 0;
  host->report->trace("coll", 2, "relay runs a barrier");
  weft_status status = WEFT_OK;
  for (int step = 0; step < 4 && status == WEFT_OK; ++step) {
    status = move_baton(communicator, step % 2 != starts);
  }
  return status;
}

static weft_status attach(weft_communicator* communicator, weft_coll_module** result) {
  if (host->communicators->remote_ranks(communicator) != 0) {
    return host->report->fail(WEFT_DECLINED, "it is an intercommunicator");
  }
  Module* module = malloc(sizeof *module);
  if (module == NULL) {
    return host->report->fail(WEFT_ERR_NO_MEM, "coll relay is out of memory");
  }
  *module = (Module){{.runs = WEFT_COLL_BIT(WEFT_COLL_BARRIER)}, communicator};
  *result = &module->base;
  return WEFT_OK;
}

static void detach(weft_coll_module* module) {
  free(module);
}

static weft_status open_component(const weft_host* services) {
  host = services;
  return weft_require_host(host); /* A core of 1.0 would not set `first_tag`. */
}

static const weft_coll table = {
    .size = sizeof(weft_coll), .attach = attach, .detach = detach, .run = run};

static const weft_component component = {.size = sizeof(weft_component),
                                         .base_version = WEFT_BASE_VERSION,
                                         .framework_version = WEFT_COLL_VERSION,
                                         .version = {1, 0, 0},
                                         .framework = "coll",
                                         .name = "relay",
                                         .summary = "An example: a barrier that passes a baton",
                                         .priority = 90,
                                         .table = &table,
                                         .open = open_component,
                                         .first_tag = &first_tag};

const weft_component* weft_describe_component(void) {
  return &component;
}
