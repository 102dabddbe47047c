/* A component that opens only where PATCHY does not say "fails" or "declines". It is a coll for
 * broadcasts, an io or an osc. It declines every call, but only after a barrier, which
 * would hang if it were offered a call on only some ranks. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <weft/coll.h>
#include <weft/component.h>
#include <weft/io.h>
#include <weft/osc.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters): C has no parameters without names. */

static const weft_host* host;

typedef struct module {
  weft_coll_module base;
  weft_communicator* communicator;
} module;

static weft_status meet_and_decline(weft_communicator* communicator) {
  const weft_status status = host->communicators->barrier(communicator);
  puts("patchy was asked");
  return status != WEFT_OK ? status : host->report->fail(WEFT_DECLINED, "it only watches");
}

static weft_status attach(weft_communicator* communicator, weft_coll_module** made) {
  module* own = malloc(sizeof *own);
  *own = (module){{WEFT_COLL_BIT(WEFT_COLL_BROADCAST), 0}, communicator};
  *made = &own->base;
  return WEFT_OK;
}

static void detach(weft_coll_module* own) {
  free(own);
}

static weft_status run(weft_coll_module* own, const weft_coll_call* call) {
  return meet_and_decline(((module*)own)->communicator);
}

static weft_status open_file(weft_communicator* communicator, const char* path, int mode,
                             weft_io_file** file) {
  return meet_and_decline(communicator);
}

static weft_status create(const weft_osc_setup* setup, weft_osc_window** window) {
  return meet_and_decline(setup->communicator);
}

static weft_status remove_file(const char* path) {
  return host->report->fail(WEFT_DECLINED, "it only watches");
}

/* NOLINTEND(misc-unused-parameters) */

static weft_status open_component(const weft_host* services) {
  host = services;
  const char* mood = getenv("PATCHY");
  if (mood == NULL) {
    return WEFT_OK;
  }
  return host->report->fail(strcmp(mood, "fails") == 0 ? WEFT_ERR_OTHER : WEFT_DECLINED, "no card");
}

static weft_coll coll_table = {sizeof(weft_coll), attach, detach, run};
static weft_io io_table = {offsetof(weft_io, close_and_remove), open_file, .remove = remove_file};
static weft_osc osc_table = {sizeof(weft_osc), create};

/* The entries that are never reached end the process. */
static void fill_in(void* table) {
  void (*entry)(void) = NULL;
  for (size_t at = sizeof(size_t); at < *(size_t*)table; at += sizeof entry) {
    memcpy(&entry, (char*)table + at, sizeof entry);
    entry = entry != NULL ? entry : abort;
    memcpy((char*)table + at, &entry, sizeof entry);
  }
}

const weft_component* weft_describe_component(void) {
  fill_in(&io_table);
  fill_in(&osc_table);
  (void)coll_table;
  static const weft_component component = {.size = sizeof component,
                                           .base_version = WEFT_BASE_VERSION,
                                           .framework_version = {1, 0, 0},
                                           .framework = FRAMEWORK,
                                           .name = "patchy",
                                           .priority = 200,
                                           .table = &TABLE,
                                           .open = open_component};
  return &component;
}
