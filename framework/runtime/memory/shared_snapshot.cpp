// Finding the touched pages of a sparse file, copying them, and moving the copy into place.
#include "runtime/memory/shared_snapshot.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <weft/error.hpp>

#include "mca/report.hpp"

namespace weft {
namespace {

constexpr int read_and_write = PROT_READ | PROT_WRITE;
constexpr int fresh_pages = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
/// Moving pages is quicker than copying them, but makes a mapping, of which a process has few.
constexpr std::uint64_t smallest_move = std::uint64_t{16} << 20U;

}  // namespace

Snapshot::Snapshot(int file, std::span<const Part> mappings)
    : file_(file), mappings_(mappings.begin(), mappings.end()) {
  for (const Part& mapping : mappings_) {
    find_touched(mapping);
  }
  if (make_copy()) {
    return;
  }
  if (std::array<int, 2> ends{}; file_ >= 0 && pipe2(ends.data(), O_CLOEXEC) == 0) {
    child_is_done_ = Descriptor(ends[0]);
    child_is_reading_ = Descriptor(ends[1]);
  } else {
    error_ = errno;
  }
}

Snapshot::~Snapshot() {
  child_is_reading_ = Descriptor();
  if (char nothing = 0; child_is_done_) {
    TEMP_FAILURE_RETRY(read(child_is_done_.get(), &nothing, 1));
  }
  if (!copy_.empty()) {
    munmap(copy_.data(), copy_.size());
  }
}

void Snapshot::find_touched(const Part& mapping) {
  if (file_ < 0) {
    touched_.push_back(mapping);
    return;
  }
  const auto first = static_cast<off_t>(mapping.offset);
  const auto last = static_cast<off_t>(mapping.offset + mapping.size);
  for (off_t end = first; end < last;) {
    const off_t start = lseek(file_, end, SEEK_DATA);
    if (start < 0 || start >= last) {
      error_ = start < 0 && errno != ENXIO ? errno : error_;
      return;
    }
    end = std::clamp(lseek(file_, start, SEEK_HOLE), start + getpagesize(), last);
    touched_.push_back({mapping.base + (start - first), static_cast<std::uint64_t>(end - start),
                        static_cast<std::uint64_t>(start)});
  }
}

bool Snapshot::read_part(const Part& part, std::byte* to) const {
  if (file_ < 0) {
    std::memcpy(to, part.base, part.size);
    return true;
  }
  for (std::uint64_t done = 0; done < part.size;) {
    const ssize_t count = TEMP_FAILURE_RETRY(
        pread(file_, to + done, part.size - done, static_cast<off_t>(part.offset + done)));
    if (count <= 0) {
      return false;
    }
    done += count;
  }
  return true;
}

bool Snapshot::make_copy() {
  std::size_t size = 0;
  for (const Part& part : touched_) {
    size += part.size;
  }
  void* memory = size != 0 ? mmap(nullptr, size, read_and_write, fresh_pages, -1, 0) : nullptr;
  if (memory == MAP_FAILED) {
    return false;
  }
  copy_ = {static_cast<std::byte*>(memory), size};
  std::byte* next = copy_.data();
  return std::ranges::all_of(touched_, [&](const Part& part) {
    return read_part(part, std::exchange(next, next + part.size));
  });
}

void Snapshot::move_copy_into_place() {
  std::byte* next = copy_.data();
  for (const Part& part : touched_) {
    if (part.size < smallest_move ||
        mremap(next, part.size, part.size, MREMAP_MAYMOVE | MREMAP_FIXED, part.base) ==
            MAP_FAILED) {
      std::memcpy(part.base, next, part.size);
    }
    next += part.size;
  }
}

void Snapshot::install() {
  child_is_done_ = Descriptor();
  // Without a copy, the child can still be kept from writing to its parent's memory.
  const int flags = error_ == 0 ? fresh_pages : MAP_PRIVATE | MAP_NORESERVE;
  for (const Part& mapping : mappings_) {
    if (mmap(mapping.base, mapping.size, read_and_write, flags | MAP_FIXED,
             error_ == 0 ? -1 : file_, static_cast<off_t>(mapping.offset)) == MAP_FAILED) {
      error_ = errno;
    }
  }
  if (error_ == 0 && !child_is_reading_) {
    move_copy_into_place();
    return;
  }
  const auto read_in_place = [&](const Part& part) { return read_part(part, part.base); };
  if (error_ != 0 || !std::ranges::all_of(touched_, read_in_place)) {
    warn(fmt::format(
        "fork cannot copy the memory from MPI_Alloc_mem and MPI_Win_allocate, so the child may see "
        "its parent's later writes: {}; check 'ulimit -v'",
        system_reason(error_ != 0 ? error_ : errno)));
  }
}

}  // namespace weft
