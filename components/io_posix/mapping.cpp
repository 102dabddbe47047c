// A network or cluster file system writes a mapped page back whole, over other nodes' bytes. So
// only the local ones that are listed here are mapped.
#include "mapping.hpp"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <atomic>

namespace weft::posix {
namespace {

/// Of all files together.
constinit std::atomic<std::uint64_t> mapped_bytes = 0;

/// Under `ulimit -v`, mappings that wait for another write must leave the program its addresses.
bool has_addresses_to_spare() {
  rlimit limit{RLIM_INFINITY};
  getrlimit(RLIMIT_AS, &limit);
  return mapped_bytes <= limit.rlim_cur / 16;
}

/// An overlay hides what it writes to. Of the file systems that it can write to, those on a local
/// disk tell a file's extents, while FUSE and ZFS do not.
bool tells_extents(int descriptor) {
  fiemap question{};
  question.fm_length = 1;
  return ioctl(descriptor, FS_IOC_FIEMAP, &question) == 0;
}

}  // namespace

bool may_be_mapped(std::uint32_t kind) {
  return kind == EXT4_SUPER_MAGIC || kind == XFS_SUPER_MAGIC || kind == OVERLAYFS_SUPER_MAGIC ||
         kind == TMPFS_MAGIC || kind == BTRFS_SUPER_MAGIC;
}

Mapping::Mapping(std::byte* base, std::int64_t start) : base_(base), start_(start) {
  mapped_bytes += size;
}

Mapping::~Mapping() {
  munmap(base_, size);
  mapped_bytes -= size;
}

bool Mapper::serves(int descriptor) {
  std::call_once(examined_, [&] { examine(descriptor); });
  return descriptor_ >= 0;
}

void Mapper::examine(int descriptor) {
  struct stat facts {};
  struct statfs system {};
  if (fstat(descriptor, &facts) != 0 || !S_ISREG(facts.st_mode) ||
      fstatfs(descriptor, &system) != 0) {
    return;
  }
  const auto kind = static_cast<std::uint32_t>(system.f_type);
  if (may_be_mapped(kind) && (kind != OVERLAYFS_SUPER_MAGIC || tells_extents(descriptor)) &&
      (fcntl(descriptor, F_GETFL) & O_ACCMODE) == O_RDWR) {
    descriptor_ = descriptor;
    gains_from_reserving_ = kind != TMPFS_MAGIC && kind != BTRFS_SUPER_MAGIC;
  }
}

std::shared_ptr<const Mapping> Mapper::at(std::int64_t offset) {
  const std::int64_t start = offset - offset % Mapping::size;
  const std::lock_guard lock(last_mutex_);
  if (last_ != nullptr && last_->start() == start) {
    return last_;
  }
  last_.reset();
  void* base = mmap(nullptr, Mapping::size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, start);
  if (base == MAP_FAILED) {
    return nullptr;
  }
  madvise(base, Mapping::size, MADV_DONTFORK);
  auto mapping = std::make_shared<const Mapping>(static_cast<std::byte*>(base), start);
  if (has_addresses_to_spare()) {
    last_ = mapping;
  }
  return mapping;
}

void Mapper::read_ahead_from(std::int64_t offset) const {
  // Reads of two pages in a row do it. `readahead` and the kinds of advice bring single pages.
  for (const std::int64_t place : {offset, offset + getpagesize()}) {
    std::byte ignored{};
    [[maybe_unused]] const ssize_t count = pread(descriptor_, &ignored, 1, place);
  }
}

void Mapper::release() {
  last_.reset();
}

}  // namespace weft::posix
