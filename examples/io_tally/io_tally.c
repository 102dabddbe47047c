/* An io that only watches. It hands every call on to the next io, and when a file closes, each rank
 * prints how much it has read and written. It also says which files are deleted. The hint
 * `tally_label` names a file in those lines. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <weft/component.h>
#include <weft/io.h>

typedef struct Tally {
  int64_t calls;
  int64_t bytes;
} Tally;

struct weft_io_file {
  weft_io_file* below;
  char label[256];
  Tally reads;
  Tally writes;
  int64_t overlapped;
};

/* A nonblocking access. We stand between the next io and the core's completion, to count it. */
typedef struct Pending {
  weft_completion base;
  weft_completion* completion;
  Tally* tally;
  int64_t size;
  const int64_t* moved;
} Pending;

static const weft_host* host;
static const weft_io* next;
static const weft_io table;

static weft_status out_of_memory(void) {
  return host->report->fail(WEFT_ERR_NO_MEM, "io tally is out of memory");
}

static weft_status count(weft_status status, Tally* tally, const int64_t* bytes) {
  if (status == WEFT_OK) {
    ++tally->calls;
    tally->bytes += *bytes;
  }
  return status;
}

static weft_status take_label(weft_io_file* file, weft_hints* hints) {
  const char* label = host->hints->text(hints, "tally_label");
  if (label == NULL) {
    return WEFT_OK;
  }
  snprintf(file->label, sizeof file->label, "%s", label);
  return host->hints->take(hints, "tally_label", file->label);
}

static weft_status open_file(weft_communicator* communicator, const char* path, int mode,
                             weft_io_file** result) {
  weft_io_file* file = calloc(1, sizeof *file);
  if (file != NULL) {
    snprintf(file->label, sizeof file->label, "%s", path);
  }
  if (file == NULL || take_label(file, host->files->hints()) != WEFT_OK) {
    /* The other ranks would wait for this one in `open_next`. */
    host->report->fatal(out_of_memory(), host->report->reason());
    __builtin_unreachable();
  }
  const weft_status status = host->files->open_next(&table, communicator, path, mode, &file->below);
  if (status != WEFT_OK) {
    free(file);
    return status;
  }
  *result = file;
  return WEFT_OK;
}

/* Prints the tally, frees our part of the file, and returns the next io's. */
static weft_io_file* sum_up(weft_io_file* file) {
  char line[512];
  snprintf(line, sizeof line,
           "tally of %s: %" PRId64 " bytes in %" PRId64 " reads, %" PRId64 " bytes in %" PRId64
           " writes, %" PRId64 " overlapped",
           file->label, file->reads.bytes, file->reads.calls, file->writes.bytes,
           file->writes.calls, file->overlapped);
  host->report->warn(line);
  weft_io_file* below = file->below;
  free(file);
  return below;
}

static weft_status close_file(weft_io_file* file) {
  return next->close(sum_up(file));
}

static weft_status close_and_remove(weft_io_file* file) {
  return next->close_and_remove(sum_up(file));
}

static weft_status remove_file(const char* path) {
  const weft_status status = host->files->remove_next(&table, path);
  if (status == WEFT_OK) {
    const char* label = host->hints->text(host->files->hints(), "tally_label");
    char line[512];
    snprintf(line, sizeof line, "tally of %s: deleted", label != NULL ? label : path);
    host->report->warn(line);
  }
  return status;
}

static weft_status set_hints(weft_io_file* file, weft_hints* hints) {
  const weft_status status = next->set_hints(file->below, hints);
  return status == WEFT_OK ? take_label(file, hints) : status;
}

static weft_status read_file(weft_io_file* file, const weft_io_access* access, int64_t* moved) {
  return count(next->read(file->below, access, moved), &file->reads, moved);
}

static weft_status write_file(weft_io_file* file, const weft_io_access* access) {
  const int64_t size = (int64_t)access->data.size;
  return count(next->write(file->below, access), &file->writes, &size);
}

static void note_end(weft_completion* base, weft_status status) {
  Pending* pending = (Pending*)base;
  weft_completion* completion = pending->completion;
  count(status, pending->tally, pending->moved);
  free(pending);
  completion->done(completion, status);
}

/* `moved` is NULL for a write. What the next io declines comes back to us as a blocking call. */
static weft_status start(weft_io_file* file, const weft_io_access* access, int64_t* moved,
                         weft_completion* completion) {
  Pending* pending = malloc(sizeof *pending);
  if (pending == NULL) {
    return out_of_memory();
  }
  *pending = (Pending){{note_end},
                       completion,
                       moved != NULL ? &file->reads : &file->writes,
                       (int64_t)access->data.size,
                       moved != NULL ? moved : &pending->size};
  const weft_status status = moved != NULL
                                 ? next->start_read(file->below, access, moved, &pending->base)
                                 : next->start_write(file->below, access, &pending->base);
  if (status == WEFT_PENDING) {
    ++file->overlapped;
  } else {
    count(status, pending->tally, pending->moved);
    free(pending);
  }
  return status;
}

static weft_status start_write(weft_io_file* file, const weft_io_access* access,
                               weft_completion* completion) {
  return start(file, access, NULL, completion);
}

/* We never look at an access's data or pieces. */
static weft_status allow_streams(weft_io_file* file) {
  return next->allow_streams(file->below);
}

static weft_status sync_file(weft_io_file* file) {
  return next->sync(file->below);
}

static weft_status get_size(weft_io_file* file, int64_t* size) {
  return next->get_size(file->below, size);
}

static weft_status set_size(weft_io_file* file, int64_t size) {
  return next->set_size(file->below, size);
}

static weft_status reserve(weft_io_file* file, int64_t size) {
  return next->reserve(file->below, size);
}

static weft_status open_component(const weft_host* services) {
  host = services;
  const weft_status status = weft_require_host(host);
  if (status == WEFT_OK) {
    next = host->files->next;
  }
  return status;
}

static const weft_io table = {.size = sizeof(weft_io),
                              .open = open_file,
                              .close = close_file,
                              .remove = remove_file,
                              .read = read_file,
                              .write = write_file,
                              .sync = sync_file,
                              .get_size = get_size,
                              .set_size = set_size,
                              .reserve = reserve,
                              .close_and_remove = close_and_remove,
                              .set_hints = set_hints,
                              .start_read = start,
                              .start_write = start_write,
                              .allow_streams = allow_streams};

static const weft_component component = {.size = sizeof(weft_component),
                                         .base_version = WEFT_BASE_VERSION,
                                         .framework_version = WEFT_IO_VERSION,
                                         .version = {1, 0, 0},
                                         .framework = "io",
                                         .name = "tally",
                                         .summary = "An example: counts what the next io moves",
                                         .priority = 90,
                                         .table = &table,
                                         .open = open_component};

const weft_component* weft_describe_component(void) {
  return &component;
}
