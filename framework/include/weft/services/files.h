/* For an io: the hints of a file that is not open yet, and handing a file on to the components
 * below. Since 1.1. */
#ifndef WEFT_SERVICES_FILES_H
#define WEFT_SERVICES_FILES_H

#include <weft/base.h>
#include <weft/services/hints.h>

/* Defined in io.h. */
struct weft_io;
struct weft_io_file;

typedef struct weft_file_services {
  size_t size;
  /* Within an io's `open` or `remove`, the hints of that call, valid until it returns. Otherwise
   * NULL. What an io takes is forgotten if it then declines or fails. */
  weft_hints* (*hints)(void);

  /* These two offer the call, with its hints, to each io of lower priority than the caller, which
   * passes its own table as `own`. They wait, and fail with WEFT_ERR_UNSUPPORTED_OPERATION if every
   * one declines.
   *
   * `open_next` is collective. The next io gets a duplicate of the communicator, so the two share
   * no tags and no listener. The caller owns `*file`, and ends it with `next->close`; or, if `mode`
   * has WEFT_IO_TEMPORARY, on rank 0 with `next->close_and_remove`. */
  weft_status (*open_next)(const struct weft_io* own, weft_communicator* communicator,
                           const char* path, int mode, struct weft_io_file** file);
  weft_status (*remove_next)(const struct weft_io* own, const char* path);
  /* The entries for a file from `open_next`, under the rules of io.h. Only `open` and `remove` are
   * NULL: where the next io lacks an optional entry, the core stands in. */
  const struct weft_io* next;
} weft_file_services;

#endif
