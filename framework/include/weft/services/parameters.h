/* Reading settings by their full names. Values were checked against their declarations when the
 * component was loaded. Each call looks a name up, so read them once, in `open`. Asking for a name
 * that nobody declared ends the job. */
#ifndef WEFT_SERVICES_PARAMETERS_H
#define WEFT_SERVICES_PARAMETERS_H

#include <weft/base.h>

typedef struct weft_parameter_services {
  size_t size;
  /* An integer; 0 or 1 for a boolean; the position in `choices` for a choice. */
  int64_t (*integer)(const char* name);
  /* Any parameter as text. Valid until the component is closed. */
  const char* (*text)(const char* name);

  /* Since 1.1. */

  /* For a parameter of a component that may be absent: nonzero if that has been loaded. All the
   * allowed components of a framework are, before any of them opens. */
  int (*declared)(const char* name);
  /* The variable of another MPI library that gave the parameter its value, as one of its synonyms,
   * or NULL. It may have been meant for that library alone, so if the value cannot be used, warn on
   * rank 0 and go on without it. */
  const char* (*foreign_variable)(const char* name);
} weft_parameter_services;

#endif
