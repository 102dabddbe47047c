/* The dt framework: moving and reducing data that is not one run of bytes. The core uses the one
 * component of highest priority, and opens it when a type that is not dense is first committed or a
 * reduction first runs. Every process of a job must use the same one, as they exchange its plans.
 *
 * No entry waits, and only `visit_runs` and `reduce` call back. Offsets and sizes count bytes of a
 * buffer's packed form, and lie within it. No entry may write a byte that the type does not cover.
 */
#ifndef WEFT_DT_H
#define WEFT_DT_H

#include <weft/services/data.h>

#define WEFT_DT_VERSION \
  { 1, 0, 0 }

/* No type is built from types more than this many levels deep. */
#define WEFT_DT_NESTING_LIMIT 1000

/* `length` items of `type`, its extent apart, the first at `displacement` bytes. */
typedef struct weft_dt_block {
  int64_t displacement;
  int64_t length;
  const weft_datatype* type;
} weft_dt_block;

typedef struct weft_dt_loop {
  int64_t count;
  int64_t stride;
} weft_dt_loop;

/* What every constructor comes down to: some blocks, repeated by nested loops, the innermost first.
 * A block's type is dense or has a shape; it may be empty or uncommitted, and many may share it.
 * The core has checked that every size and bound fits 64 bits. */
typedef struct weft_dt_shape {
  const weft_dt_block* blocks;
  size_t block_count;
  const weft_dt_loop* loops;
  size_t loop_count;
} weft_dt_shape;

/* The kinds of element for which a component may offer reduction kernels. */
typedef enum weft_dt_number {
  WEFT_DT_INT8,
  WEFT_DT_INT16,
  WEFT_DT_INT32,
  WEFT_DT_INT64,
  WEFT_DT_UINT8,
  WEFT_DT_UINT16,
  WEFT_DT_UINT32,
  WEFT_DT_UINT64,
  WEFT_DT_FLOAT,
  WEFT_DT_DOUBLE,
  WEFT_DT_FLOAT_COMPLEX,
  WEFT_DT_DOUBLE_COMPLEX,
  WEFT_DT_OTHER
} weft_dt_number;

typedef struct weft_dt {
  size_t size;

  /* Makes the plan of a type that is not dense: a whole number of 8-byte words with no pointers,
   * valid until the next `compile`. The core keeps a copy, as the type's `plan`. */
  weft_status (*compile)(const weft_datatype* type, weft_run* plan);
  /* Answers WEFT_OK only if `type->plan`, which came from another process, is a plan of
   * `plan_size` bytes that agrees with the type's size and true bounds; else WEFT_ERR_TYPE. */
  weft_status (*check)(const weft_datatype* type, size_t plan_size);

  /* As the data services of the same names, for buffers that are not dense. */
  void (*pack)(const weft_buffer* from, int64_t offset, weft_run packed);
  void (*unpack)(const weft_buffer* to, int64_t offset, weft_run packed);
  int (*visit_runs)(const weft_buffer* buffer, weft_run_visitor visit, void* context);
  int64_t (*count_runs)(const weft_buffer* buffer);
  /* Copies all of `from` to the start of `to`. Neither is dense. */
  void (*copy)(const weft_buffer* from, const weft_buffer* to);
  /* Reduces all of `from` into `to` from `offset` on. Either may be dense, and `to`'s `element`,
   * which the kernel is for, is. */
  void (*reduce)(weft_kernel kernel, const weft_buffer* from, const weft_buffer* to,
                 int64_t offset);

  /* Optional. A kernel that is faster than portable code and gives the same bits, or NULL. */
  weft_kernel (*kernel)(weft_operation_id operation, weft_dt_number number);
} weft_dt;

#endif
