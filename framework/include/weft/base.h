/* The vocabulary of the plugin interface: results, completions, buffers and opaque objects.
 *
 * Rules that hold for every entry of every table, unless its comment says otherwise:
 *  - Threads. The core lets one thread at a time into Weft, components included, so a component
 *    needs no lock. Other threads get in only while a call marked "waits" is in progress.
 *  - Callbacks. An entry calls back only where its comment says so. A callback or a progress hook
 *    may call any service that is not marked "waits".
 *  - Lifetimes. Whatever a pointer argument refers to is borrowed until the call returns.
 *  - Growth. A table starts with its size and only ever grows at its end. So may a structure that
 * the core lends one at a time. Any other structure is fixed.
 */
#ifndef WEFT_BASE_H
#define WEFT_BASE_H

#include <stddef.h>
#include <stdint.h>

/* What an entry answers: one of the four results that are no failure, or a positive MPI error
 * class. Whoever returns an error class or WEFT_DECLINED first gives the reason to
 * `weft_report_services.fail`. */
typedef int weft_status;

enum {
  WEFT_OK = 0,
  WEFT_PENDING = -1,  /* Started; the completion that was passed in will be called. */
  WEFT_RETRY = -2,    /* No room now and nothing was done; ask again after some progress. */
  WEFT_DECLINED = -3, /* Not served here and nothing was done; the caller tries another way. */

  WEFT_ERR_COUNT = 2,
  WEFT_ERR_TYPE = 3,
  WEFT_ERR_REQUEST = 7,
  WEFT_ERR_OP = 10,
  WEFT_ERR_ARG = 13,
  WEFT_ERR_TRUNCATE = 15,
  WEFT_ERR_OTHER = 16,
  WEFT_ERR_INTERN = 17,
  WEFT_ERR_ACCESS = 20,
  WEFT_ERR_BAD_FILE = 23,
  WEFT_ERR_FILE_EXISTS = 28,
  WEFT_ERR_FILE_IN_USE = 29,
  WEFT_ERR_INFO_VALUE = 33,
  WEFT_ERR_IO = 35,
  WEFT_ERR_NAME = 38,
  WEFT_ERR_NO_MEM = 39,
  WEFT_ERR_NO_SPACE = 41,
  WEFT_ERR_NO_SUCH_FILE = 42,
  WEFT_ERR_PORT = 43,
  WEFT_ERR_QUOTA = 44,
  WEFT_ERR_READ_ONLY = 45,
  WEFT_ERR_RMA_ATTACH = 46,
  WEFT_ERR_RMA_RANGE = 48,
  WEFT_ERR_RMA_SHARED = 49,
  WEFT_ERR_RMA_SYNC = 50,
  WEFT_ERR_SERVICE = 51,
  WEFT_ERR_SPAWN = 53,
  WEFT_ERR_UNSUPPORTED_OPERATION = 55,
  /* A process has died. In a fault-tolerant job, the program sees MPIX_ERR_PROC_FAILED. */
  WEFT_ERR_PROC_ABORTED = 58,
  WEFT_ERR_REVOKED = 103 /* Since 1.1. */
};

/* How the starter of an operation learns of its end. The starter owns it, usually as a member of
 * something larger, and keeps it alive until then. `done` is called exactly once, during progress,
 * if and only if the starting call answered WEFT_PENDING. */
typedef struct weft_completion {
  void (*done)(struct weft_completion* self, weft_status status);
} weft_completion;

/* A process, as seen from this one. */
typedef struct weft_peer weft_peer;
/* An ordered set of peers with a message context of its own. */
typedef struct weft_communicator weft_communicator;
/* Defined in services/data.h. */
typedef struct weft_datatype weft_datatype;

/* `count` items of `type`, the first of them at `base`. */
typedef struct weft_buffer {
  void* base;
  int64_t count;
  const weft_datatype* type;
} weft_buffer;

/* Adjacent bytes. Laid out like `struct iovec`. */
typedef struct weft_run {
  void* base;
  size_t size;
} weft_run;

#endif
