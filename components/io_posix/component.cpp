// io_posix as the core sees it: its parameters and its table.
#include <weft/component.h>
#include <weft/services/parameters.h>

#include <weft/plugin.hpp>

#include "aggregation.hpp"
#include "independent.hpp"
#include "names.hpp"
#include "opening.hpp"

namespace weft::posix {
namespace {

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
          return guarded([&] { *file = open_file(communicator, path, mode).release(); });
        },
    .close =
        [](weft_io_file* file) { return guarded([&] { close_file(OwnedFile(&file_of(file))); }); },
    .remove = [](const char* path) { return blocking([&] { remove_path(plain_path(path)); }); },
    .read =
        [](weft_io_file* file, const weft_io_access* access, std::int64_t* moved) {
          return guarded([&] { *moved = read_alone(file_of(file), *access); });
        },
    .write =
        [](weft_io_file* file, const weft_io_access* access) {
          return guarded([&] {
            if (access->collective == 0 || access->atomic != 0 ||
                !write_together(file_of(file), *access)) {
              write_alone(file_of(file), *access);
            }
          });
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
        }};

constexpr weft_parameter parameters[] = {
    {"window", WEFT_PARAMETER_INTEGER, 4, "1m",
     "The bytes of a file that a rank gathers before it writes them, or reads to pick small pieces "
     "from.",
     16, 1 << 30},
    {"small_piece", WEFT_PARAMETER_INTEGER, 4, "32k",
     "Pieces that average less than this are gathered in collective writes, and read with their "
     "gaps."},
    {"aggregators", WEFT_PARAMETER_INTEGER, 4, "16",
     "The most ranks that write for the others in a collective write.", 1, 1 << 20}};

weft_status open_component(const weft_host* services) {
  host = services;
  settings = {.window = host->parameters->integer("io_posix_window"),
              .small_piece = host->parameters->integer("io_posix_small_piece"),
              .aggregators = static_cast<int>(host->parameters->integer("io_posix_aggregators"))};
  return WEFT_OK;
}

constexpr weft_component component{.size = sizeof(weft_component),
                                   .base_version = WEFT_BASE_VERSION,
                                   .framework_version = WEFT_IO_VERSION,
                                   .version = {1, 0, 0},
                                   .framework = "io",
                                   .name = "posix",
                                   .summary = "Files on any file system with POSIX semantics",
                                   .priority = 10,
                                   .parameters = parameters,
                                   .parameter_count = std::size(parameters),
                                   .table = &table,
                                   .open = open_component,
                                   .borrowed_aliases = "ompio,romio321,romio341",
                                   .first_tag = &first_tag};

}  // namespace
}  // namespace weft::posix

const weft_component* weft_describe_component() {
  return &weft::posix::component;
}
