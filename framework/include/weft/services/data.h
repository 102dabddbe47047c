/* Datatypes and reductions. Offsets and sizes count bytes of a buffer's packed form. */
#ifndef WEFT_SERVICES_DATA_H
#define WEFT_SERVICES_DATA_H

#include <weft/base.h>

/* A committed datatype. The core owns it; components only read these fields. */
struct weft_datatype {
  int64_t size;
  int64_t extent;
  int64_t true_lower_bound;
  int64_t true_extent;
  /* Nonzero if any number of items is one run of bytes, in order, from `true_lower_bound` on. */
  int dense;
  /* The predefined type of all its elements (a predefined type's own self), or NULL for a mix. */
  const weft_datatype* element;
};

/* A reduction, predefined or the user's. The core owns it; components only read these fields. */
typedef struct weft_operation {
  int commutative;
  int user_defined;
} weft_operation;

typedef struct weft_data_services {
  size_t size;
  /* The type of MPI_BYTE. */
  const weft_datatype* (*byte)(void);
  /* Keep a type alive beyond the call that lent it. */
  void (*retain)(const weft_datatype* type);
  void (*release)(const weft_datatype* type);
  /* Copy `packed.size` bytes out of or into a buffer, starting at any `offset`. */
  void (*pack)(const weft_buffer* from, int64_t offset, weft_run packed);
  void (*unpack)(const weft_buffer* to, int64_t offset, weft_run packed);
  /* Copies all of `from` to the start of `to`; WEFT_ERR_TRUNCATE if it does not fit. */
  weft_status (*copy)(const weft_buffer* from, const weft_buffer* to);
  /* to = from (operation) to, element by element. With a predefined operation the two layouts may
   * differ; a user's operation needs them equal, and calls the user's function. */
  weft_status (*reduce)(const weft_operation* operation, const weft_buffer* from,
                        const weft_buffer* to);
} weft_data_services;

#endif
