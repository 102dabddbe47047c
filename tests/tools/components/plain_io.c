/* An io that needs nothing beyond the 1.0 headers, and moves a byte at a time. */
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <weft/component.h>
#include <weft/io.h>

struct weft_io_file {
  int descriptor;
};

static const weft_host* host;

static weft_status outcome(int succeeded) {
  return succeeded ? WEFT_OK : host->report->fail(WEFT_ERR_IO, "io plain: a system call failed");
}

static weft_status open_file(weft_communicator* communicator, const char* path, int mode,
                             weft_io_file** file) {
  if ((mode & ~(WEFT_IO_READ | WEFT_IO_WRITE | WEFT_IO_CREATE)) != 0) {
    return host->report->fail(WEFT_ERR_ARG, "io plain does not know this mode");
  }
  const int descriptor = open(path, O_RDWR | O_CREAT, 0600);
  *file = descriptor >= 0 ? malloc(sizeof **file) : NULL;
  if (*file == NULL) {
    return outcome(0);
  }
  (*file)->descriptor = descriptor;
  return host->communicators->barrier(communicator);
}

static weft_status close_file(weft_io_file* file) {
  const int closed = close(file->descriptor);
  free(file);
  return outcome(closed == 0);
}

static weft_status remove_file(const char* path) {
  return outcome(unlink(path) == 0);
}

static weft_status read_bytes(weft_io_file* file, const weft_io_access* access, int64_t* moved) {
  *moved = 0;
  while (*moved < (int64_t)access->data.size &&
         pread(file->descriptor, (char*)access->data.base + *moved, 1,
               weft_io_offset_of(access->view, access->position + *moved)) == 1) {
    ++*moved;
  }
  return WEFT_OK;
}

static weft_status write_bytes(weft_io_file* file, const weft_io_access* access) {
  int64_t moved = 0;
  while (moved < (int64_t)access->data.size &&
         pwrite(file->descriptor, (char*)access->data.base + moved, 1,
                weft_io_offset_of(access->view, access->position + moved)) == 1) {
    ++moved;
  }
  return outcome(moved == (int64_t)access->data.size);
}

static weft_status sync_file(weft_io_file* file) {
  return outcome(fsync(file->descriptor) == 0);
}

static weft_status get_size(weft_io_file* file, int64_t* size) {
  *size = lseek(file->descriptor, 0, SEEK_END);
  return outcome(*size >= 0);
}

static weft_status set_size(weft_io_file* file, int64_t size) {
  return outcome(ftruncate(file->descriptor, size) == 0);
}

static weft_status reserve(weft_io_file* file, int64_t size) {
  return outcome(size == 0 || posix_fallocate(file->descriptor, 0, size) == 0);
}

static weft_status open_component(const weft_host* services) {
  host = services;
  return WEFT_OK;
}

const weft_component* weft_describe_component(void) {
  static const weft_io table = {sizeof table, open_file, close_file, remove_file, read_bytes,
                                write_bytes,  sync_file, get_size,   set_size,    reserve};
  static const weft_component component = {.size = sizeof component,
                                           .base_version = WEFT_BASE_VERSION,
                                           .framework_version = WEFT_IO_VERSION,
                                           .framework = "io",
                                           .name = "plain",
                                           .priority = 200,
                                           .table = &table,
                                           .open = open_component};
  return &component;
}
