// Rank 0 makes a file, and then the others open it. They agree on whether NFS lies between them.
//
// Linux's NFS client widens a write to the whole page that it has cached, which undoes other nodes'
// writes, and it keeps pages and the file's size past a sync. With O_DIRECT it asks the server for
// all three, needs no alignment, and takes no delegation. Locks would do for the first two, but at
// more round trips, and only where the lock service works.
#include "opening.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <utility>
#include <weft/agreement.hpp>

#include "creation.hpp"
#include "failure.hpp"
#include "lustre.hpp"
#include "nfs.hpp"
#include "sums.hpp"

namespace weft::posix {
namespace {

/// What is known of a file before this rank opens it.
enum class Existence { unknown, certain };

Descriptor open_path(const std::string& path, int flags) {
  return Descriptor(TEMP_FAILURE_RETRY(open(path.c_str(), flags | O_CLOEXEC, 0666)));
}

/// A mapping needs the right to read, so a file that is only to be written asks for that too.
Descriptor open_directly(const std::string& path, int flags, const Whereabouts& expected) {
  if ((flags & O_ACCMODE) == O_WRONLY && may_be_mapped(expected.kind)) {
    if (Descriptor opened = open_path(path, (flags & ~O_ACCMODE) | O_RDWR)) {
      return opened;
    }
  }
  return open_path(path, flags);
}

Descriptor open_through_nfs(const std::string& path, int flags, Existence existence) {
  refresh_name(AT_FDCWD, path);
  Descriptor opened = open_path(path, flags | O_DIRECT);
  if (!opened && errno == ENOENT && existence == Existence::certain) {
    // The client may still believe the name missing, but a request to create reaches the server.
    return open_path(path, flags | O_DIRECT | O_CREAT);
  }
  // A folder, a device, or a link that leaves NFS.
  return !opened && errno == EINVAL ? open_path(path, flags) : std::move(opened);
}

/// Returns what rank 0 finds of the file's storage.
Storage open_descriptor(File& file, int flags, Existence existence) {
  const Whereabouts expected = whereabouts_of(file.path);
  file.descriptor = expected.on_nfs ? open_through_nfs(file.path, flags, existence)
                                    : open_directly(file.path, flags, expected);
  const int descriptor = file.descriptor.get();
  struct stat facts {};
  if (!file.descriptor || fstat(descriptor, &facts) != 0) {
    fail_with_file("open", file.path);
  }
  if (S_ISDIR(facts.st_mode)) {
    errno = EISDIR;
    fail_with_file("open", file.path);
  }
  // A link to a file that was missing may lead into NFS, or out of it.
  file.on_nfs =
      S_ISREG(facts.st_mode) && (expected.on_nfs || !expected.exists) && is_on_nfs(descriptor);
  if (file.on_nfs != expected.on_nfs &&
      fcntl(descriptor, F_SETFL, file.on_nfs ? O_DIRECT : 0) != 0) {
    fail_with_file("open", file.path);
  }
  const Storage blocks{.unit = std::max<std::int64_t>(facts.st_blksize, 1)};
  return file.rank == 0 && is_lustre(expected.kind) ? stripes_of(descriptor).value_or(blocks)
                                                    : blocks;
}

/// Collective.
void prepare_for_nfs(File& file, std::int64_t clients) {
  fail_together(file.communicator, [&] {
    if (file.ranks > 1) {
      file.mailbox.turns.emplace(file.communicator);
      file.mailbox.open(file.communicator);
    }
    if (file.rank == 0) {
      host->report->explain(
          fmt::format("io posix: {} of {} ranks reach '{}' through NFS, and bypass its cache",
                      clients, file.ranks, file.path)
              .c_str());
    }
  });
}

/// A network file system may report a failed write only now.
void require_closed(int error, const File& file) {
  if (error != 0 && error != EINTR) {
    errno = error;
    fail_with_file("finish writing", file.path);
  }
}

/// Returns the error number, or 0.
int close_descriptor(File& file) {
  file.mapper.release();
  return close(file.descriptor.release()) == 0 ? 0 : errno;
}

}  // namespace

void Discard::operator()(File* file) const {
  file->mailbox.close();
  run_blocking([&] { delete file; });
}

OwnedFile open_file(weft_communicator* communicator, const char* path, int mode,
                    const Settings& initial) {
  OwnedFile file(new File);
  file->communicator = communicator;
  file->rank = host->communicators->rank(communicator);
  file->ranks = host->communicators->ranks(communicator);
  file->path = plain_path(path);
  weft_hints* hints = host->files->hints();
  const bool first = file->rank == 0;
  const bool creating = (mode & WEFT_IO_CREATE) != 0;
  const int access = (mode & WEFT_IO_WRITE) == 0  ? O_RDONLY
                     : (mode & WEFT_IO_READ) == 0 ? O_WRONLY
                                                  : O_RDWR;
  Creation creation(hints);
  Storage storage;
  if (creating) {
    fail_together(communicator, [&] {
      if (first) {
        run_blocking([&] {
          const bool exclusive = !creation.make(file->path) && (mode & WEFT_IO_EXCLUSIVE) != 0;
          storage = open_descriptor(*file, access | O_CREAT | (exclusive ? O_EXCL : 0),
                                    Existence::unknown);
        });
      }
    });
  }
  fail_together(communicator, [&] {
    run_blocking([&] {
      if (!file->descriptor) {
        storage =
            open_descriptor(*file, access, creating ? Existence::certain : Existence::unknown);
      }
      if (first && (mode & WEFT_IO_TEMPORARY) != 0) {
        file->entry.emplace(file->path);
      }
    });
  });
  Settings settings = initial.suited_to(storage, host->communicators->nodes(communicator));
  settings.permissions = creation.settle_permissions(file->descriptor.get());
  file->settings = settings.with(hints, communicator);
  std::array<std::int64_t, 2> nfs_clients{file->on_nfs ? 1 : 0};
  sum_or_fail_together(communicator, nfs_clients, [&] { file->settings.report(hints); });
  if (nfs_clients[0] != 0) {
    prepare_for_nfs(*file, nfs_clients[0]);
  }
  return file;
}

void close_file(OwnedFile file) {
  run_blocking([&] { require_closed(close_descriptor(*file), *file); });
}

void close_and_remove_file(OwnedFile file) {
  run_blocking([&] {
    const int error = close_descriptor(*file);
    if (file->entry) {
      std::move(*file->entry).remove();
    }
    require_closed(error, *file);
  });
}

}  // namespace weft::posix
