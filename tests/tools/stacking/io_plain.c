/* An io of interface 1.0, with only the required entries. It moves one byte at a time. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <weft/component.h>
#include <weft/io.h>

struct weft_io_file {
  int descriptor;
};

static const weft_host* host;

static weft_status outcome(int64_t result) {
  return result >= 0 ? WEFT_OK : host->report->fail(WEFT_ERR_IO, strerror(errno));
}

static weft_status open_file(weft_communicator* communicator, const char* path, int mode,
                             weft_io_file** file) {
  (void)communicator;
  if ((mode & ~(WEFT_IO_READ | WEFT_IO_WRITE | WEFT_IO_CREATE)) != 0) {
    return host->report->fail(WEFT_ERR_ARG, "io plain was given a mode that it does not know");
  }
  const int descriptor = open(path, O_RDWR | O_CREAT, 0666);
  if (descriptor < 0 || (*file = malloc(sizeof **file)) == NULL) {
    return outcome(-1);
  }
  (*file)->descriptor = descriptor;
  return WEFT_OK;
}

static weft_status close_file(weft_io_file* file) {
  const weft_status status = outcome(close(file->descriptor));
  free(file);
  return status;
}

static weft_status remove_file(const char* path) {
  return outcome(unlink(path));
}

static weft_status read_file(weft_io_file* file, const weft_io_access* access, int64_t* moved) {
  for (*moved = 0; *moved < (int64_t)access->data.size; ++*moved) {
    const int64_t count = pread(file->descriptor, (char*)access->data.base + *moved, 1,
                                weft_io_offset_of(access->view, access->position + *moved));
    if (count <= 0) {
      return outcome(count);
    }
  }
  return WEFT_OK;
}

static weft_status write_file(weft_io_file* file, const weft_io_access* access) {
  for (int64_t done = 0; done < (int64_t)access->data.size; ++done) {
    if (pwrite(file->descriptor, (char*)access->data.base + done, 1,
               weft_io_offset_of(access->view, access->position + done)) < 0) {
      return outcome(-1);
    }
  }
  return WEFT_OK;
}

static weft_status sync_file(weft_io_file* file) {
  return outcome(fdatasync(file->descriptor));
}

static weft_status get_size(weft_io_file* file, int64_t* size) {
  return outcome(*size = lseek(file->descriptor, 0, SEEK_END));
}

static weft_status set_size(weft_io_file* file, int64_t size) {
  return outcome(ftruncate(file->descriptor, size));
}

static weft_status reserve(weft_io_file* file, int64_t size) {
  return outcome(fallocate(file->descriptor, 0, 0, size));
}

static weft_status open_component(const weft_host* services) {
  host = services;
  return WEFT_OK;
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
                              .reserve = reserve};

static const weft_component component = {.size = sizeof(weft_component),
                                         .base_version = WEFT_BASE_VERSION,
                                         .framework_version = WEFT_IO_VERSION,
                                         .version = {1, 0, 0},
                                         .framework = "io",
                                         .name = "plain",
                                         .summary = "Files, a byte at a time",
                                         .priority = 20,
                                         .table = &table,
                                         .open = open_component};

const weft_component* weft_describe_component(void) {
  return &component;
}
