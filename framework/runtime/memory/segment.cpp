// Making this process's segment, and growing it.
#include "runtime/memory/segment.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <optional>
#include <weft/error.hpp>

#include "runtime/launcher/job.hpp"
#include "runtime/launcher/lending.hpp"
#include "system/loan.hpp"

namespace weft {
namespace {

std::uint64_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

}  // namespace

std::string segment_label(std::uint64_t identity) {
  return fmt::format("weft {:016x} {:016x}", identity, job().view);
}

SegmentFile::Range SegmentFile::take(std::uint64_t least, std::uint64_t wanted) {
  const auto page = static_cast<std::uint64_t>(getpagesize());
  std::optional<std::uint64_t> offset = free_.take(wanted, page);
  if (!offset && (offset = free_.take(least, page))) {
    wanted = least;
  }
  while (!offset) {
    wanted = grow(least, wanted);
    offset = free_.take(wanted, page);
  }
  return {*offset, wanted};
}

bool SegmentFile::has_room_to_spare(std::uint64_t size) const {
  return size_ + size <= file_size_limit() / 2;
}

void SegmentFile::create() {
  const std::uint64_t identity = segment_identity(job().self);
  Descriptor file =
      above_standard_streams(memfd_create(segment_label(identity).c_str(), MFD_CLOEXEC));
  if (!file) {
    fail(WEFT_ERR_NO_MEM, "cannot create shared memory (memfd_create): {}", system_reason());
  }
  identity_ = FileIdentity(file.get());
  start_ = {identity, 0, getpid(), file.release()};
  offer_to_borrowers(start_.descriptor);
}

/// Adds `wanted` bytes to the file, or as few as `least` under a limit on file sizes, which applies
/// to this file too and would otherwise raise SIGXFSZ.
std::uint64_t SegmentFile::grow(std::uint64_t least, std::uint64_t wanted) {
  if (start_.descriptor < 0) {
    create();
  }
  const std::uint64_t limit = file_size_limit();
  const std::uint64_t room = limit - std::min(limit, size_);
  const std::uint64_t added = std::min(wanted, round_down(room, getpagesize()));
  if (added < least) {
    fail(WEFT_ERR_NO_MEM,
         "cannot allocate {} bytes of shared memory: the limit on file sizes, {} bytes, applies "
         "to it too; raise 'ulimit -f'",
         least, limit);
  }
  if (ftruncate(start_.descriptor, static_cast<off_t>(size_ + added)) != 0) {
    fail(WEFT_ERR_NO_MEM, "cannot allocate {} bytes of shared memory: {}", least, system_reason());
  }
  free_.give(size_, added);
  size_ += added;
  return added;
}

}  // namespace weft
