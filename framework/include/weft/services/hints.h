/* Hints: what the program's MPI_Info asks of a file or a communicator, and what is made of it.
 * Since 1.1. */
#ifndef WEFT_SERVICES_HINTS_H
#define WEFT_SERVICES_HINTS_H

#include <weft/base.h>

/* The hints that one MPI call was given. One that is absent leaves its setting as it was. Hints are
 * advice, so a component ignores a value that it cannot use, and does not fail. */
typedef struct weft_hints weft_hints;

typedef struct weft_hint_services {
  size_t size;
  /* The value as the program wrote it, or NULL. Valid while the hints are. */
  const char* (*text)(const weft_hints* hints, const char* key);
  /* If the value is a decimal number, stores it and returns nonzero. */
  int (*integer)(const weft_hints* hints, const char* key, int64_t* value);
  /* If the value is "true" or "false", stores 1 or 0 and returns nonzero. */
  int (*boolean)(const weft_hints* hints, const char* key, int* value);
  /* Says that `value` is now in use for `key`, whether the program gave it or not.
   * MPI_File_get_info or MPI_Comm_get_info reports it until another is taken, and reports no hint
   * of a component's that was not taken. Fails unless the key has 1 to 255 characters, and the
   * value at most 1023. */
  weft_status (*take)(weft_hints* hints, const char* key, const char* value);
} weft_hint_services;

#endif
