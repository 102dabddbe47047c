// io_posix as the core sees it: its table and its descriptor.
#include <weft/component.h>

#include <weft/plugin.hpp>

#include "access.hpp"
#include "names.hpp"
#include "opening.hpp"
#include "parcels.hpp"

namespace weft::posix {
namespace {

/// Set once, by `open`.
constinit Settings defaults;

File& file_of(weft_io_file* plain) {
  return *static_cast<File*>(plain);
}

/// The body of an entry that only makes system calls.
template <class Work>
weft_status blocking(Work work) {
  return guarded([&] { run_blocking(work); });
}

constexpr weft_io table{
    .size = sizeof(weft_io),
    .open =
        [](weft_communicator* communicator, const char* path, int mode, weft_io_file** file) {
          return guarded([&] { *file = open_file(communicator, path, mode, defaults).release(); });
        },
    .close =
        [](weft_io_file* file) { return guarded([&] { close_file(OwnedFile(&file_of(file))); }); },
    .remove = [](const char* path) { return blocking([&] { remove_path(plain_path(path)); }); },
    .read =
        [](weft_io_file* file, const weft_io_access* access, std::int64_t* moved) {
          return guarded([&] { *moved = read_now(file_of(file), *access); });
        },
    .write =
        [](weft_io_file* file, const weft_io_access* access) {
          return guarded([&] { write_now(file_of(file), *access); });
        },
    .sync = [](weft_io_file* file) { return blocking([&] { file_of(file).sync(); }); },
    .get_size = [](weft_io_file* file,
                   std::int64_t* size) { return blocking([&] { *size = file_of(file).size(); }); },
    .set_size = [](weft_io_file* file,
                   std::int64_t size) { return blocking([&] { file_of(file).resize(size); }); },
    .reserve = [](weft_io_file* file,
                  std::int64_t size) { return blocking([&] { file_of(file).reserve(size); }); },
    .close_and_remove =
        [](weft_io_file* file) {
          return guarded([&] { close_and_remove_file(OwnedFile(&file_of(file))); });
        },
    .set_hints =
        [](weft_io_file* plain, weft_hints* hints) {
          return guarded([&] {
            File& file = file_of(plain);
            file.settings = file.settings.with(hints, file.communicator);
            file.settings.report(hints);
          });
        },
    .start_read =
        [](weft_io_file* file, const weft_io_access* access, std::int64_t* moved,
           weft_completion* completion) {
          return guarded([&] { return start_reading(file_of(file), *access, moved, completion); });
        },
    .start_write =
        [](weft_io_file* file, const weft_io_access* access, weft_completion* completion) {
          return guarded([&] { return start_writing(file_of(file), *access, completion); });
        },
    .allow_streams = [](weft_io_file*) -> weft_status { return WEFT_OK; }};

weft_status open_component(const weft_host* services) {
  return with_host(services, [] { defaults = Settings::from_parameters(); });
}

const weft_component component{.size = sizeof(weft_component),
                               .base_version = WEFT_BASE_VERSION,
                               .framework_version = WEFT_IO_VERSION,
                               .version = {1, 0, 0},
                               .framework = "io",
                               .name = "posix",
                               .summary = "Files on any file system with POSIX semantics",
                               .priority = 10,
                               .parameters = parameters.data(),
                               .parameter_count = parameters.size(),
                               .table = &table,
                               .open = open_component,
                               .borrowed_aliases = "ompio,romio,romio314,romio321,romio341",
                               .first_tag = &first_tag};

}  // namespace
}  // namespace weft::posix

const weft_component* weft_describe_component() {
  return &weft::posix::component;
}
