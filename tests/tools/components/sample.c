/* A coll component in plain C that says what is asked of it and serves nothing. The build's
 * definitions give it one fault or another. */
#include <signal.h>
#include <stdio.h>
#include <weft/coll.h>
#include <weft/component.h>
#include <weft/services/parameters.h>
#include <weft/services/report.h>

#ifndef ALIASES
#define ALIASES NULL
#endif
#ifndef BASE_MAJOR
#define BASE_MAJOR 1
#endif
#ifndef FRAMEWORK_MAJOR
#define FRAMEWORK_MAJOR 1
#endif
#ifndef DEFAULT_SIZE
#define DEFAULT_SIZE "4k"
#endif

enum { WILLING, DECLINES, FAILS, SHIES, BALKS, MUTE, WILD };

static const weft_host* host;
static int first_tag;

static void say(const char* what) {
  printf("%s %s, size %s\n", NAME, what, host->parameters->text("coll_" NAME "_size"));
  fflush(stdout);
}

static weft_status attach(weft_communicator* communicator, weft_coll_module** module) {
  static weft_coll_module barriers = {.runs = WEFT_COLL_BIT(WEFT_COLL_BARRIER)};
  (void)communicator;
  *module = &barriers;
  return WEFT_OK;
}

static void detach(weft_coll_module* module) {
  (void)module;
}

static weft_status run(weft_coll_module* module, const weft_coll_call* call) {
  (void)module;
  (void)call;
  say("saw a barrier");
  return WEFT_DECLINED;
}

static weft_status query(const weft_host* given, int* priority) {
  (void)priority;
  const int64_t mood = given->parameters->integer("coll_" NAME "_mood");
  if (mood == BALKS) {
    return given->report->fail(WEFT_ERR_OTHER, "the driver is too old");
  }
  return mood == DECLINES ? given->report->fail(WEFT_DECLINED, "no such hardware") : WEFT_OK;
}

static weft_status open_sample(const weft_host* given) {
#ifdef CALLS_OUTSIDE
  void sample_outside(void);
  sample_outside();
#endif
  host = given;
  switch (host->parameters->integer("coll_" NAME "_mood")) {
    case FAILS:
      return host->report->fail(WEFT_ERR_OTHER, "the hardware is broken");
    case SHIES:
      return host->report->fail(WEFT_DECLINED, "the hardware is not worth it");
    case MUTE:
      return WEFT_ERR_OTHER;
    case WILD:
      return -77;
    default:
      say("opened");
  }
  if (host->parameters->integer("coll_" NAME "_flag")) {
    printf("%s has the tags from %d\n", NAME, first_tag);
  }
  return WEFT_OK;
}

static void close_sample(void) {
  say("closed");
}

static const weft_parameter parameters[] = {
    {"size", WEFT_PARAMETER_INTEGER, 4, DEFAULT_SIZE, "A size.", 1, 1 << 30, NULL, NAME "_bytes"},
    {"flag", WEFT_PARAMETER_BOOLEAN, 1, "off", "A switch."},
    {"label", WEFT_PARAMETER_TEXT, 2, "", "Any text: even with a colon."},
    {"mood", WEFT_PARAMETER_CHOICE, 9, "willing", "How to answer.", 0, 0,
     "willing,declines,fails,shies,balks,mute,wild"},
};

#ifdef CRASHES_AS_IT_LOADS
__attribute__((constructor)) static void crash(void) {
  raise(SIGILL);
}
#endif

const weft_component* weft_describe_component(void) {
  static weft_coll table = {sizeof table, attach, detach, run};
  static weft_component component = {
      .size = sizeof component,
      .base_version = {BASE_MAJOR, 99, 0},
      .framework_version = {FRAMEWORK_MAJOR, 1, 0},
      .version = {1, 2, 3},
      .framework = "coll",
      .name = NAME,
      .summary = "A sample",
      .aliases = ALIASES,
      .priority = 200,
      .parameters = parameters,
      .parameter_count = sizeof parameters / sizeof *parameters,
      .table = &table,
      .query = query,
      .open = open_sample,
      .close = close_sample,
      .first_tag = &first_tag,
  };
#ifdef SHORTER
  /* As if built before the last entries existed: what lies there must not be used. */
  component.size = offsetof(weft_component, close);
  table.size = offsetof(weft_coll, plan);
#endif
#ifdef PARTIAL
  table.discard = (void (*)(weft_coll_plan*))detach;
#endif
#ifdef CRASHES_IN_DESCRIBE
  raise(SIGSEGV);
#endif
#ifdef HOLLOW
  table.run = NULL;
#endif
  return &component;
}
