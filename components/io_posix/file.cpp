// Reading, writing and sizing.
#include "file.hpp"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <vector>

#include "failure.hpp"

namespace weft::posix {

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

void File::sync() const {
  // A device such as /dev/null has nothing to pass on.
  if (TEMP_FAILURE_RETRY(fdatasync(descriptor.get())) != 0 && errno != EINVAL) {
    fail_with_file("synchronise", path);
  }
}

std::int64_t File::size() const {
  const std::int64_t end = lseek(descriptor.get(), 0, SEEK_END);
  if (end < 0) {
    fail_with_file("find the size of", path);
  }
  return end;
}

void File::resize(std::int64_t new_size) const {
  require_room(new_size, "resize");
  // NFS ignores a change to the size that it last heard of, whatever other nodes have done since.
  if (on_nfs && size() == new_size) {
    return;
  }
  if (TEMP_FAILURE_RETRY(ftruncate(descriptor.get(), new_size)) != 0) {
    fail_with_file("resize", path);
  }
}

void File::reserve(std::int64_t new_size) const {
  require_room(new_size, "reserve space for");
  if (new_size == 0 || TEMP_FAILURE_RETRY(fallocate(descriptor.get(), 0, 0, new_size)) == 0) {
    return;
  }
  if (errno != EOPNOTSUPP) {
    fail_with_file("reserve space for", path);
  }
  // `posix_fallocate` would read the file and write it back, which a write-only one does not allow.
  constexpr std::int64_t most_at_once = 1 << 20;
  std::vector<std::byte> zeros(std::min(most_at_once, new_size));
  for (std::int64_t end = size(); end < new_size; end += std::ssize(zeros)) {
    write(end, Bytes(zeros).first(std::min(std::ssize(zeros), new_size - end)));
  }
}

}  // namespace weft::posix
