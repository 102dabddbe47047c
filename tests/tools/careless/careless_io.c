/* An io with no files behind it. Its reads answer the status MISTAKE, and claim MOVED bytes. */
#include <stdlib.h>
#include <weft/component.h>
#include <weft/io.h>

/* NOLINTBEGIN(misc-unused-parameters): the callers fix these signatures. */
#pragma GCC diagnostic ignored "-Wunused-parameter"

static int number_in(const char* variable) {
  const char* text = getenv(variable);
  return text != NULL ? atoi(text) : 0;
}

static weft_status open_file(weft_communicator* communicator, const char* path, int mode,
                             weft_io_file** file) {
  return WEFT_OK;
}

static weft_status do_nothing(weft_io_file* file) {
  return WEFT_OK;
}

static weft_status remove_file(const char* path) {
  return WEFT_OK;
}

static weft_status read_file(weft_io_file* file, const weft_io_access* access, int64_t* moved) {
  *moved = number_in("MOVED");
  return number_in("MISTAKE");
}

static weft_status start_read(weft_io_file* file, const weft_io_access* access, int64_t* moved,
                              weft_completion* completion) {
  return read_file(file, access, moved);
}

static weft_status write_file(weft_io_file* file, const weft_io_access* access) {
  return WEFT_OK;
}

static weft_status start_write(weft_io_file* file, const weft_io_access* access,
                               weft_completion* completion) {
  return WEFT_OK;
}

static weft_status get_size(weft_io_file* file, int64_t* size) {
  *size = 0;
  return WEFT_OK;
}

static weft_status set_size(weft_io_file* file, int64_t size) {
  return WEFT_OK;
}

static weft_status open_component(const weft_host* host) {
  return WEFT_OK;
}

/* NOLINTEND(misc-unused-parameters) */

const weft_component* weft_describe_component(void) {
  static const weft_io table = {.size = sizeof table,
                                .open = open_file,
                                .close = do_nothing,
                                .remove = remove_file,
                                .read = read_file,
                                .write = write_file,
                                .sync = do_nothing,
                                .get_size = get_size,
                                .set_size = set_size,
                                .reserve = set_size,
                                .start_read = start_read,
                                .start_write = start_write};
  static const weft_component component = {.size = sizeof component,
                                           .base_version = WEFT_BASE_VERSION,
                                           .framework_version = WEFT_IO_VERSION,
                                           .framework = "io",
                                           .name = "careless",
                                           .priority = 200,
                                           .table = &table,
                                           .open = open_component};
  return &component;
}
