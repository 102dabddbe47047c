// io_posix as the core sees it: its parameters, its table, and opening and sizing files.
#include <fcntl.h>
#include <sys/stat.h>
#include <weft/component.h>
#include <weft/services/parameters.h>

#include <algorithm>
#include <memory>
#include <weft/agreement.hpp>

#include "aggregation.hpp"
#include "independent.hpp"

namespace weft::posix {
namespace {

File& file_of(weft_io_file* plain) {
  return *static_cast<File*>(plain);
}

/// Programs written for ROMIO may put the kind of file system before a path.
std::string plain_path(std::string_view path) {
  for (const std::string_view prefix : {"ufs:", "nfs:", "lustre:", "gpfs:", "xfs:"}) {
    if (path.starts_with(prefix)) {
      return std::string(path.substr(prefix.size()));
    }
  }
  return std::string(path);
}

void open_descriptor(File& file, int flags) {
  file.descriptor = Descriptor(open(file.path.c_str(), flags | O_CLOEXEC, 0666));
  struct stat facts {};
  if (file.descriptor && fstat(file.descriptor.get(), &facts) == 0 && S_ISDIR(facts.st_mode)) {
    file.descriptor = {};
    errno = EISDIR;
  }
  if (!file.descriptor) {
    fail_with_file("open", file.path);
  }
}

weft_status open_file(weft_communicator* communicator, const char* path, int mode,
                      weft_io_file** result) {
  return guarded([&] {
    auto file = std::make_unique<File>();
    file->communicator = communicator;
    file->path = plain_path(path);
    const int access = (mode & WEFT_IO_WRITE) == 0  ? O_RDONLY
                       : (mode & WEFT_IO_READ) == 0 ? O_WRONLY
                                                    : O_RDWR;
    if ((mode & WEFT_IO_CREATE) != 0) {
      fail_together(communicator, [&] {
        if (host->communicators->rank(communicator) == 0) {
          open_descriptor(*file, access | O_CREAT | ((mode & WEFT_IO_EXCLUSIVE) != 0 ? O_EXCL : 0));
        }
      });
    }
    fail_together(communicator, [&] {
      if (!file->descriptor) {
        open_descriptor(*file, access);
      }
    });
    *result = file.release();
  });
}

/// Runs a system call that answers 0 or else sets errno.
template <class Call>
weft_status on_file(weft_io_file* plain, const char* doing, Call call) {
  return guarded([&] {
    if (TEMP_FAILURE_RETRY(call(file_of(plain).descriptor.get())) != 0) {
      fail_with_file(doing, file_of(plain).path);
    }
  });
}

constexpr weft_io table{
    .size = sizeof(weft_io),
    .open = open_file,
    .close =
        [](weft_io_file* plain) {
          return guarded([&] {
            const std::unique_ptr<File> file(&file_of(plain));
            // A network file system may report a failed write only now.
            if (close(file->descriptor.release()) != 0 && errno != EINTR) {
              fail_with_file("finish writing", file->path);
            }
          });
        },
    .remove =
        [](const char* path) {
          return guarded([&] {
            if (unlink(plain_path(path).c_str()) != 0) {
              fail_with_file("delete", path);
            }
          });
        },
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
    .sync =
        [](weft_io_file* file) {
          // A device such as /dev/null has nothing to pass on.
          return on_file(file, "synchronise", [](int descriptor) {
            return fdatasync(descriptor) == 0 || errno == EINVAL ? 0 : -1;
          });
        },
    .get_size =
        [](weft_io_file* file, std::int64_t* size) {
          return on_file(file, "find the size of", [&](int descriptor) {
            return (*size = lseek(descriptor, 0, SEEK_END)) < 0 ? -1 : 0;
          });
        },
    .set_size =
        [](weft_io_file* file, std::int64_t size) {
          return on_file(file, "resize", [&](int descriptor) {
            file_of(file).require_room(size, "resize");
            return ftruncate(descriptor, size);
          });
        },
    .reserve =
        [](weft_io_file* file, std::int64_t size) {
          return on_file(file, "reserve space for", [&](int descriptor) {
            file_of(file).require_room(size, "reserve space for");
            errno = size > 0 ? posix_fallocate(descriptor, 0, size) : 0;
            return errno != 0 ? -1 : 0;
          });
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
                                   .aliases = "ompio,romio321,romio341",
                                   .priority = 10,
                                   .parameters = parameters,
                                   .parameter_count = std::size(parameters),
                                   .table = &table,
                                   .open = open_component};

}  // namespace
}  // namespace weft::posix

const weft_component* weft_describe_component() {
  return &weft::posix::component;
}
