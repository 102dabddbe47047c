/* What a component says about itself. A file named mca_<framework>_<name>.so exports one symbol,
 * `weft_describe_component`, and imports none of Weft's. */
#ifndef WEFT_COMPONENT_H
#define WEFT_COMPONENT_H

#include <weft/base.h>
#include <weft/host.h>

typedef struct weft_version {
  uint16_t major;
  uint16_t minor;
  uint16_t patch;
} weft_version;

/* The version of this header and of the host services. A component loads when its major version
 * equals the core's. Each framework's header has a version of its own, under the same rule. */
#define WEFT_BASE_VERSION \
  { 1, 1, 0 }

typedef enum weft_parameter_type {
  WEFT_PARAMETER_BOOLEAN,
  WEFT_PARAMETER_INTEGER, /* Accepts the suffixes k, m and g. */
  WEFT_PARAMETER_TEXT,
  WEFT_PARAMETER_CHOICE
} weft_parameter_type;

/* One setting. Users know it as <framework>_<component>_<name>. */
typedef struct weft_parameter {
  const char* name;
  weft_parameter_type type;
  int level;                 /* 1 to 3 for users, 4 to 6 for tuners, 7 to 9 for developers. */
  const char* default_value; /* As a user would write it. */
  const char* help;
  int64_t minimum; /* The range of an integer; both 0 for any value that is not negative. */
  int64_t maximum;
  const char* choices;  /* The values of a choice, separated by commas. */
  const char* synonyms; /* Other full names, separated by commas, or NULL. */
} weft_parameter;

/* Since 1.1. */
typedef enum weft_counter_kind {
  WEFT_COUNTER_EVENTS, /* How often something has happened: MPI_T_PVAR_CLASS_COUNTER. */
  WEFT_COUNTER_AMOUNT, /* A sum, of bytes say: MPI_T_PVAR_CLASS_AGGREGATE. */
  WEFT_COUNTER_LEVEL   /* How much there is now; only this kind may fall: MPI_T_PVAR_CLASS_LEVEL. */
} weft_counter_kind;

/* Since 1.1. A number that tools read as the MPI_T performance variable
 * <framework>_<component>_<name>. The names that the core gives to each btl's traffic are taken. */
typedef struct weft_counter {
  const char* name;
  weft_counter_kind kind;
  const char* help;
  /* Static storage, which is read even if the component is not open. The core never writes it, and
   * reads it only while no entry is running or all of them wait, so a plain increment will do. */
  const uint64_t* value;
} weft_counter;

/* Since 1.1. How many tags a component has for itself. */
enum { WEFT_OWN_TAGS = 1 << 23 };

typedef struct weft_component {
  size_t size;
  weft_version base_version;
  weft_version framework_version;
  weft_version version;
  const char* framework;
  const char* name;
  const char* summary;
  /* Other names in include and exclude lists, separated by commas, or NULL. */
  const char* aliases;
  /* The default of <framework>_<name>_priority, which the core declares. The highest wins. */
  int priority;
  const weft_parameter* parameters;
  size_t parameter_count;
  /* The framework's table: a weft_btl for a btl, and so on. */
  const void* table;

  /* Optional. Says, cheaply and without starting hardware, whether the component can work in this
   * process: WEFT_OK or WEFT_DECLINED. It may change `*priority`, which holds the parameter. */
  weft_status (*query)(const weft_host* host, int* priority);
  /* Called once, before any entry of `table`. `host` stays valid until `close` returns. A component
   * that answers anything but WEFT_OK is passed over, and is not closed. */
  weft_status (*open)(const weft_host* host);
  /* Optional. Gives back everything. It runs from an exit handler, perhaps after the component's
   * static destructors, so state belongs in memory that `open` allocates. It may wait. Leave it out
   * if the end of the process does as well. */
  void (*close)(void); /* NOLINT(modernize-redundant-void-arg): this header is C. */

  /* Since 1.1. */

  /* Optional. Aliases that are the names of another library's components. Scripts exclude those to
   * dodge that library's faults, so excluding one only makes this component a last resort. */
  const char* borrowed_aliases;
  /* Optional. */
  const weft_counter* counters;
  size_t counter_count;
  /* Optional, for a component that sends matched messages. Before `open`, the core stores here the
   * first of WEFT_OWN_TAGS tags in a row that no other open component has. They are negative, and
   * follow from the component's name alone, so every process of every job has the same. If two
   * names give one range, the second to open is refused, and the message names both and the
   * parameter <framework>_<name>_tag_range that parts them. */
  int* first_tag;
  /* Optional. "NAME=VALUE": another library's parameter by which scripts choose among components
   * like this one, and its value that leaves the choice open. Any other value of it then counts as
   * the framework's include list, unless it starts with '^', and NAME_base_verbose as the
   * framework's own. Several components may declare the same. */
  const char* borrowed_list;
  /* Optional. How the names of the environment variables start that configure the component or its
   * libraries, separated by commas. A job that is spawned on other hosts inherits those. */
  const char* variable_prefixes;
} weft_component;

#ifdef __cplusplus
extern "C" {
#endif

/* Since 1.1. Any core of version 1 loads any component of version 1, so `host` may be older than
 * these headers. This answers WEFT_OK if it has every service that they declare, and otherwise an
 * error with its reason, for `query` or `open` to return. Outside a job, some groups are NULL. */
static inline weft_status weft_require_host(const weft_host* host) {
#define WEFT_IS_WHOLE(group) (!host->group || host->group->size >= sizeof *host->group)
  if (host->size >= sizeof *host && WEFT_IS_WHOLE(report) && WEFT_IS_WHOLE(parameters) &&
      WEFT_IS_WHOLE(peers) && WEFT_IS_WHOLE(progress) && WEFT_IS_WHOLE(memory) &&
      WEFT_IS_WHOLE(transport) && WEFT_IS_WHOLE(data) && WEFT_IS_WHOLE(messages) &&
      WEFT_IS_WHOLE(remote) && WEFT_IS_WHOLE(communicators) && WEFT_IS_WHOLE(dynamic) &&
      WEFT_IS_WHOLE(hints) && WEFT_IS_WHOLE(files)) {
    return WEFT_OK;
  }
#undef WEFT_IS_WHOLE
  return host->report->fail(WEFT_ERR_OTHER,
                            "it needs plugin interface 1.1, and this Weft is older; upgrade Weft, "
                            "or take the component off this installation's search path");
}

/* Returns a constant, and has no side effects: tools call it without running anything else. */
__attribute__((visibility("default"))) const weft_component* weft_describe_component(void);

#ifdef __cplusplus
}
#endif

#endif
