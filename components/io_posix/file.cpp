// Reading, writing and locking, with the system's failures as MPI's error classes.
#include "file.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <weft/error.hpp>

namespace weft::posix {
namespace {

int class_of(int error) {
  switch (error) {
    case ENOENT:
      return WEFT_ERR_NO_SUCH_FILE;
    case EEXIST:
      return WEFT_ERR_FILE_EXISTS;
    case EACCES:
    case EPERM:
      return WEFT_ERR_ACCESS;
    case EROFS:
      return WEFT_ERR_READ_ONLY;
    case ENOSPC:
    case EFBIG:
      return WEFT_ERR_NO_SPACE;
    case EDQUOT:
      return WEFT_ERR_QUOTA;
    case EBUSY:
    case ETXTBSY:
      return WEFT_ERR_FILE_IN_USE;
    case EISDIR:
    case ELOOP:
    case ENAMETOOLONG:
    case ENOTDIR:
      return WEFT_ERR_BAD_FILE;
    default:
      return WEFT_ERR_IO;
  }
}

}  // namespace

void fail_with_file(const char* doing, const std::string& path) {
  const int error = errno;
  fail(class_of(error), "cannot {} '{}': {}{}", doing, path, system_reason(error),
       error == EFBIG ? "; check 'ulimit -f'" : "");
}

std::uint64_t own_size_limit() {
  rlimit limit{RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

void File::require_room(std::uint64_t size, const char* doing) const {
  if (size > size_limit && size > (size_limit = own_size_limit())) {
    errno = EFBIG;
    fail_with_file(doing, path);
  }
}

std::int64_t File::read(std::int64_t offset, Bytes data) const {
  std::size_t done = 0;
  while (done < data.size()) {
    const ssize_t count =
        TEMP_FAILURE_RETRY(pread(descriptor.get(), &data[done], data.size() - done, offset + done));
    if (count < 0) {
      fail_with_file("read", path);
    }
    if (count == 0) {
      break;
    }
    done += count;
  }
  return done;
}

void File::write(std::int64_t offset, Bytes data) const {
  for (std::size_t done = 0; done < data.size();) {
    require_room(offset + done + 1, "write to");
    const ssize_t count = TEMP_FAILURE_RETRY(
        pwrite(descriptor.get(), &data[done], data.size() - done, offset + done));
    if (count <= 0) {
      errno = count == 0 ? EIO : errno;
      fail_with_file("write to", path);
    }
    done += count;
    if (done < data.size()) {
      size_limit = own_size_limit();
    }
  }
}

RangeLock::RangeLock(const File& file, Purpose purpose, std::int64_t begin, std::int64_t end)
    : file_(file), begin_(begin), end_(end) {
  if (!apply(purpose == Purpose::reading ? F_RDLCK : F_WRLCK)) {
    fail_with_file("lock, as atomic mode needs,", file.path);
  }
}

RangeLock::~RangeLock() {
  apply(F_UNLCK);
}

bool RangeLock::apply(short type) const {
  const flock range{
      .l_type = type, .l_whence = SEEK_SET, .l_start = begin_, .l_len = end_ - begin_};
  return TEMP_FAILURE_RETRY(fcntl(file_.descriptor.get(), F_OFD_SETLKW, &range)) == 0;
}

}  // namespace weft::posix
