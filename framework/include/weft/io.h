/* The io framework: files. An io moves bytes between memory and a file's view. The core keeps the
 * standard's rules: modes, file pointers, data representations and error handlers. It offers each
 * file to the components in order of priority, and one may hand it on to those below: see
 * services/files.h. Entries may wait, and other threads may then enter for the same file.
 *
 * A collective access that fails with WEFT_ERR_PROC_ABORTED interrupts the file's communicator on
 * every rank. Any rank may then close the file without waiting for the others. */
#ifndef WEFT_IO_H
#define WEFT_IO_H

#include <weft/base.h>
#include <weft/services/data.h>
#include <weft/services/hints.h>

#define WEFT_IO_VERSION \
  { 1, 1, 0 }

/* The component's own type. */
typedef struct weft_io_file weft_io_file;

/* The bits of a mode. */
enum {
  WEFT_IO_READ = 1,
  WEFT_IO_WRITE = 2,
  WEFT_IO_CREATE = 4,
  WEFT_IO_EXCLUSIVE = 8, /* With WEFT_IO_CREATE: the file must not exist yet. */
  /* Since 1.1. */
  WEFT_IO_TEMPORARY = 16 /* Only for an io with `close_and_remove`, which will be called. */
};

/* Adjacent bytes of a tile. */
typedef struct weft_io_piece {
  int64_t offset;   /* From the tile's origin. */
  int64_t position; /* How many bytes the pieces before it hold. */
} weft_io_piece;

/* The part of a file that one rank sees: tiles of `type`, its extent apart, from `displacement` on.
 * A position counts the visible bytes, and an offset those of the whole file. */
typedef struct weft_io_view {
  int64_t displacement;
  const weft_datatype* type;
  /* The type as pieces, and one more entry whose position is the type's size. A dense type has one
   * piece, and its tiles adjoin. */
  const weft_io_piece* pieces;
  size_t piece_count;

  /* Since 1.1. */

  /* Where `allow_streams` has agreed, a type of very many pieces has NULL for `pieces`, and this
   * lists them instead: at most `room`, from a position within the tile on, and then one entry with
   * the position after them. It returns their number, which is at least 1. Any thread may call it,
   * and it calls nothing. */
  size_t (*list)(const struct weft_io_view* view, int64_t position, weft_io_piece* pieces,
                 size_t room);
  const void* outline; /* For `list` alone. */
} weft_io_view;

/* The index of the piece that holds a position within a tile. The view has `pieces`. */
static inline size_t weft_io_piece_at(const weft_io_view* view, int64_t position) {
  size_t low = 0;
  size_t high = view->piece_count;
  while (high - low > 1) {
    const size_t middle = low + (high - low) / 2;
    *(view->pieces[middle].position <= position ? &low : &high) = middle;
  }
  return low;
}

/* The offset of a position. The view's type is not empty. */
static inline int64_t weft_io_offset_of(const weft_io_view* view, int64_t position) {
  const int64_t within = position % view->type->size;
  weft_io_piece listed[2];
  const weft_io_piece* piece = listed;
  if (view->pieces) {
    piece = &view->pieces[weft_io_piece_at(view, within)];
  } else {
    view->list(view, within, listed, 1);
  }
  return view->displacement + position / view->type->size * view->type->extent + piece->offset +
         (within - piece->position);
}

/* The first position from `low` to `high` whose offset is at least `offset`, or else `high`. */
static inline int64_t weft_io_position_at(const weft_io_view* view, int64_t offset, int64_t low,
                                          int64_t high) {
  while (low < high) {
    const int64_t middle = low + (high - low) / 2;
    if (weft_io_offset_of(view, middle) < offset) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

/* Since 1.1. The data of an access, which the core packs or converts a part at a time. */
typedef struct weft_io_stream {
  /* For a write, fills `part` with the next bytes; for a read, takes the next bytes from it. It is
   * called as a service is. Within `read` and `write` it counts as "waits"; for an access of
   * `start_read` or `start_write` it does not, and a hook may call it. After a failure, do not call
   * it again. */
  weft_status (*pass)(struct weft_io_stream* self, weft_run part);
} weft_io_stream;

/* One read or write. Every offset that it touches fits 63 bits. */
typedef struct weft_io_access {
  const weft_io_view* view;
  int64_t position;
  weft_run data;
  /* Nonzero if every rank makes the same call now, perhaps with no data. */
  int collective;
  /* Nonzero if other ranks must see all of it or none. It is the same on every rank. */
  int atomic;

  /* Since 1.1. */

  /* NULL, unless `allow_streams` has agreed. With a stream, `data` has a size but no base. */
  weft_io_stream* stream;
} weft_io_access;

typedef struct weft_io {
  size_t size;

  /* Collective, with the same kind of answer on every rank; WEFT_DECLINED passes the file to the
   * next io. The communicator is the file's alone, and valid until `close` returns. Here and in
   * `remove`, `weft_file_services.hints` has the call's hints. */
  weft_status (*open)(weft_communicator* communicator, const char* path, int mode,
                      weft_io_file** file);
  /* Not collective. The file is gone afterwards, even if this fails. */
  weft_status (*close)(weft_io_file* file);
  /* Deletes a file, or declines. */
  weft_status (*remove)(const char* path);

  /* `*moved` falls short of the data's size only at the end of the file. */
  weft_status (*read)(weft_io_file* file, const weft_io_access* access, int64_t* moved);
  /* Writes all of the data, and no byte outside the view. */
  weft_status (*write)(weft_io_file* file, const weft_io_access* access);
  /* Passes this rank's writes on to the storage. */
  weft_status (*sync)(weft_io_file* file);

  weft_status (*get_size)(weft_io_file* file, int64_t* size);
  /* These two are called on one rank, while the others wait. `reserve` never shrinks a file. */
  weft_status (*set_size)(weft_io_file* file, int64_t size);
  weft_status (*reserve)(weft_io_file* file, int64_t size);

  /* Since 1.1. */

  /* Optional. Rank 0 calls it in place of `close`, once the others have closed. It deletes the file
   * that was opened, whatever its path means by now. Without it, the core calls `remove`. */
  weft_status (*close_and_remove)(weft_io_file* file);

  /* Since 1.1. */

  /* Optional. Collective: every rank calls it in MPI_File_set_info and MPI_File_set_view, even one
   * that was given no hints. The ranks' hints may differ. Accesses may be under way. */
  weft_status (*set_hints)(weft_io_file* file, weft_hints* hints);

  /* Optional, each by itself. They begin a nonblocking access, and never wait. The answer is
   * WEFT_OK, WEFT_PENDING or an error; after WEFT_DECLINED, which needs no reason here, the core
   * calls `read` or `write`. The access, its view and data, and `*moved` live until completion.
   * It is not collective, even in MPI_File_iwrite_all, so each rank answers for itself. The
   * exception is a split collective: each rank is then in this entry, or else in `read` or `write`.
   * It may wait for the others, and may decline only before it has.
   *
   * Any number may be pending, and complete in any order, beside blocking ones. Before the core
   * closes, syncs, sizes or reserves, or changes the atomicity, it waits for those begun so far. */
  weft_status (*start_read)(weft_io_file* file, const weft_io_access* access, int64_t* moved,
                            weft_completion* completion);
  weft_status (*start_write)(weft_io_file* file, const weft_io_access* access,
                             weft_completion* completion);

  /* Optional. Called once, after `open`; not collective. WEFT_OK says that the file's accesses may
   * have a `stream`, and views with no `pieces`. Otherwise, or after WEFT_DECLINED, which needs no
   * reason here, the core makes a whole copy of a buffer that needs packing or converting, and a
   * whole list of a view's pieces. */
  weft_status (*allow_streams)(weft_io_file* file);
} weft_io;

#endif
