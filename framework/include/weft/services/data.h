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
  /* 1 to 255 for a predefined type, the same in every process; otherwise 0. */
  int id;
  /* The predefined type of all its elements (a predefined type's own self), or NULL for a mix.
   * Pairs such as MPI_DOUBLE_INT are elements, and those with padding are not dense. */
  const weft_datatype* element;
  /* For the dt component alone: see dt.h. */
  const struct weft_dt_shape* shape;
  const void* plan;
};

/* The predefined operations, by numbers that are the same in every process. */
typedef enum weft_operation_id {
  WEFT_OP_USER,
  WEFT_OP_SUM,
  WEFT_OP_PROD,
  WEFT_OP_MIN,
  WEFT_OP_MAX,
  WEFT_OP_BAND,
  WEFT_OP_BOR,
  WEFT_OP_BXOR,
  WEFT_OP_LAND,
  WEFT_OP_LOR,
  WEFT_OP_LXOR,
  WEFT_OP_MINLOC,
  WEFT_OP_MAXLOC,
  WEFT_OP_REPLACE, /* Gives the left operand. */
  WEFT_OP_NO_OP,   /* Gives the right operand. */
  WEFT_OP_COUNT
} weft_operation_id;

/* A reduction, predefined or the user's. The core owns it; components only read these fields. */
typedef struct weft_operation {
  int commutative;
  int user_defined;
  weft_operation_id id;
} weft_operation;

/* out[i] = left[i] (operation) right[i] over arrays of `count` elements of one predefined type,
 * which lie its extent apart and need no alignment. `out` may be `left` or `right` itself, so
 * kernel(from, to, to, count) reduces in place; it may not overlap them otherwise. Padding is
 * neither read nor written. Any thread may call a kernel, until components are closed. */
typedef void (*weft_kernel)(const void* left, const void* right, void* out, size_t count);

/* Is shown one run of a buffer, and answers nonzero to be shown the next. */
typedef int (*weft_run_visitor)(void* context, weft_run run);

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
   * differ, and `from` may be the shorter; WEFT_OP_NO_OP does not look at `from`. A user's
   * operation needs them equal, and calls the user's function while other threads are kept out;
   * `reduce_openly` is the better way. */
  weft_status (*reduce)(const weft_operation* operation, const weft_buffer* from,
                        const weft_buffer* to);
  /* The same with a predefined operation, from a packed fragment into `to` from `offset` on. The
   * offset and the fragment's size are multiples of `to->type->element->size`. */
  weft_status (*reduce_packed)(const weft_operation* operation, weft_run packed,
                               const weft_buffer* to, int64_t offset);
  /* NULL unless the operation is predefined and suits the type's `element`. It is a table lookup,
   * apart from the first call, which loads the dt component if there is one. */
  weft_kernel (*kernel)(const weft_operation* operation, const weft_datatype* type);

  /* The predefined type or operation with an `id`, or NULL. These need no `retain`. */
  const weft_datatype* (*predefined_type)(int id);
  const weft_operation* (*predefined_operation)(int id);

  /* A type as bytes for another process. They last as long as the type, and are equal for types
   * that were built alike. */
  weft_run (*export_type)(const weft_datatype* type);
  /* Checks such bytes, which need no alignment, and makes a type that the caller must `release`.
   * It serves for everything but a user's operation. WEFT_ERR_TYPE if the bytes are damaged. */
  weft_status (*import_type)(weft_run bytes, const weft_datatype** type);

  /* Calls back with each run of a buffer, in order, and answers whether all were accepted. It
   * touches no memory, so the buffer may be another process's. Runs may adjoin. */
  int (*visit_runs)(const weft_buffer* buffer, weft_run_visitor visit, void* context);
  /* How many runs `visit_runs` would show, at most. It takes constant time. */
  int64_t (*count_runs)(const weft_buffer* buffer);

  /* Since 1.1. */

  /* As `reduce`, but other threads get in while a user's function runs, which may be waiting for a
   * lock of theirs. With a user's operation it counts as "waits". */
  weft_status (*reduce_openly)(const weft_operation* operation, const weft_buffer* from,
                               const weft_buffer* to);
} weft_data_services;

#endif
