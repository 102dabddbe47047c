/* Telling the user things: reasons for failures, warnings, and traces. Any thread may call these.
 */
#ifndef WEFT_SERVICES_REPORT_H
#define WEFT_SERVICES_REPORT_H

#include <weft/base.h>

typedef struct weft_report_services {
  size_t size;
  /* Records, for this thread, why `status` is about to be returned, and returns it. The reason says
   * what failed and what to try; the core adds the rank and the MPI call. */
  weft_status (*fail)(weft_status status, const char* reason);
  /* The reason last recorded on this thread. Valid until the next `fail`. */
  const char* (*reason)(void);
  /* Prints one line to standard error. */
  void (*warn)(const char* text);
  /* Prints one line if <framework>_base_verbose is at least `level`. */
  void (*trace)(const char* framework, int level, const char* text);
  /* Prints one line under `mpirun --explain`: a choice that was made, and why. */
  void (*explain)(const char* text);
  /* Ends the job, for a failure that no caller can be told of. Does not return. */
  void (*fatal)(weft_status status, const char* reason);
} weft_report_services;

#endif
