/* A component of any framework but btl, whose entry UNRULY_ENTRY answers UNRULY_STATUS and gives no
 * reason. UNRULY_RESULT spoils its results. Entries that no test reaches end the process. */
#include <stdlib.h>
#include <string.h>
#include <weft/coll.h>
#include <weft/component.h>
#include <weft/dpm.h>
#include <weft/dt.h>
#include <weft/io.h>
#include <weft/osc.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): C has no parameters without names. */

static const weft_host* host;
static weft_completion* pending;

static weft_status answer(const char* entry, weft_status otherwise) {
  const char* chosen = getenv("UNRULY_ENTRY");
  const char* status = getenv("UNRULY_STATUS");
  return chosen != NULL && status != NULL && strcmp(chosen, entry) == 0 ? atoi(status) : otherwise;
}

static weft_status attach(weft_communicator* communicator, weft_coll_module** module) {
  static weft_coll_module barriers = {WEFT_COLL_BIT(WEFT_COLL_BARRIER),
                                      WEFT_COLL_BIT(WEFT_COLL_BARRIER)};
  *module = &barriers;
  return answer("attach", WEFT_OK);
}

static void detach(weft_coll_module* module) {}

static weft_status run(weft_coll_module* module, const weft_coll_call* call) {
  return answer("run", WEFT_DECLINED);
}

static weft_status plan(weft_coll_module* module, const weft_coll_call* call, int persistent,
                        weft_coll_plan** made) {
  return answer("plan", WEFT_OK);
}

static int complete(weft_progress_hook* hook) {
  host->progress->remove_hook(hook);
  pending->done(pending, answer("completion", WEFT_OK));
  return 1;
}

static weft_status start(weft_coll_plan* made, weft_completion* completion) {
  static weft_progress_hook hook = {.poll = complete, .descriptor = -1};
  pending = completion;
  host->progress->add_hook(&hook);
  return WEFT_PENDING;
}

static void discard(weft_coll_plan* made) {}

static weft_status open_port(const weft_dpm_hint* hints, char port[WEFT_PORT_NAME_SIZE]) {
  if (getenv("UNRULY_RESULT") != NULL) {
    memset(port, 'x', WEFT_PORT_NAME_SIZE);
  }
  return answer("open_port", WEFT_OK);
}

static weft_status join(weft_communicator* self, int socket, weft_communicator** made) {
  return WEFT_OK;
}

static weft_status compile(const weft_datatype* type, weft_run* made) {
  static uint64_t word;
  *made = (weft_run){&word, getenv("UNRULY_RESULT") != NULL ? 3 : sizeof word};
  return answer("compile", WEFT_OK);
}

static weft_status open_file(weft_communicator* communicator, const char* path, int mode,
                             weft_io_file** file) {
  return answer("open", WEFT_DECLINED);
}

static weft_status create(const weft_osc_setup* setup, weft_osc_window** window) {
  return answer("create", WEFT_DECLINED);
}

/* NOLINTEND(misc-unused-parameters) */

static weft_status open_component(const weft_host* services) {
  host = services;
  return WEFT_OK;
}

static weft_coll coll_table = {sizeof(weft_coll), attach, detach, run, plan, start, discard};
static weft_dpm dpm_table = {sizeof(weft_dpm), open_port};
static weft_dt dt_table = {offsetof(weft_dt, kernel), compile};
static weft_io io_table = {offsetof(weft_io, close_and_remove), open_file};
static weft_osc osc_table = {sizeof(weft_osc), create};

/* Sets every entry but the first. */
static void fill_in(void* table) {
  void (*never)(void) = abort;
  for (size_t at = sizeof(size_t) + sizeof never; at < *(size_t*)table; at += sizeof never) {
    memcpy((char*)table + at, &never, sizeof never);
  }
}

const weft_component* weft_describe_component(void) {
  fill_in(&dpm_table);
  dpm_table.join = join;
  fill_in(&dt_table);
  fill_in(&io_table);
  fill_in(&osc_table);
  (void)coll_table;
  static const weft_component component = {.size = sizeof component,
                                           .base_version = WEFT_BASE_VERSION,
                                           .framework_version = {1, 0, 0},
                                           .framework = FRAMEWORK,
                                           .name = "unruly",
                                           .priority = 200,
                                           .table = &TABLE,
                                           .open = open_component};
  return &component;
}
