// Cutting runs into pieces, for memcpy and for process_vm_readv and process_vm_writev.
#include "remote_memory.hpp"

#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <weft/plugin.hpp>

namespace weft::shm {
namespace {

constexpr std::size_t pieces_per_call = 128;

/// Returns how many bytes moved, which is at most the shorter side's; or nothing, if refused.
std::size_t copy_by_kernel(Direction direction, const Process& owner, Runs remote, Runs local) {
  if (owner.has_ended()) {
    errno = ESRCH;
    return 0;
  }
  const auto call = direction == Direction::read ? process_vm_readv : process_vm_writev;
  return std::max<ssize_t>(
      call(owner.pid(), reinterpret_cast<const iovec*>(local.data()), local.size(),
           reinterpret_cast<const iovec*>(remote.data()), remote.size(), 0),
      0);
}

std::size_t copy_by_processor(Direction direction, std::byte* remote, Runs local) {
  std::size_t moved = 0;
  for (const weft_run& run : local) {
    if (direction == Direction::read) {
      std::memcpy(run.base, remote + moved, run.size);
    } else {
      std::memcpy(remote + moved, run.base, run.size);
    }
    moved += run.size;
  }
  return moved;
}

}  // namespace

MemoryDescription MemoryDescription::of(Runs runs) {
  MemoryDescription description{.size = size_of(runs),
                                .address = runs.data(),
                                .run_count = static_cast<std::uint32_t>(runs.size())};
  if (runs.size() == 1) {
    description.address = runs[0].base;
    description.shareable = host->memory->locate(runs[0].base, runs[0].size, &description.shared);
  }
  return description;
}

Runs RunCursor::slice(std::uint64_t offset, std::uint64_t size, std::span<weft_run> pieces) {
  while (offset < start_) {
    start_ -= runs_[--index_].size;
  }
  while (offset >= start_ + runs_[index_].size) {
    start_ += runs_[index_++].size;
  }
  std::size_t used = 0;
  for (std::uint64_t skip = offset - start_; size > 0 && used < pieces.size(); ++used, skip = 0) {
    const weft_run& run = runs_[index_ + used];
    pieces[used] = {static_cast<std::byte*>(run.base) + skip, std::min(run.size - skip, size)};
    size -= pieces[used].size;
  }
  return pieces.first(used);
}

RemoteMemory::RemoteMemory(const Process& owner, const MemoryDescription& remote, Runs local)
    : owner_(owner),
      description_(remote),
      only_run_{const_cast<void*>(remote.address), remote.size},
      local_(local),
      remote_(Runs(&only_run_, 1)) {
  if (remote.shareable != 0 &&
      host->memory->map(&remote.shared, remote.size, &mapped_) != WEFT_OK) {
    mapped_ = nullptr;
  }
}

RemoteMemory::~RemoteMemory() {
  if (mapped_ != nullptr) {
    host->memory->unmap(mapped_);
  }
}

bool RemoteMemory::fetch_runs() {
  runs_.resize(description_.run_count);
  remote_ = RunCursor(runs_);
  return copy_run(Direction::read, owner_, description_.address,
                  {runs_.data(), runs_.size() * sizeof(weft_run)});
}

bool RemoteMemory::copy(Direction direction, std::uint64_t offset, std::uint64_t size) {
  if (description_.run_count > 1 && runs_.empty() && !fetch_runs()) {
    return false;
  }
  std::array<weft_run, pieces_per_call> here;
  std::array<weft_run, pieces_per_call> there;
  while (size > 0) {
    const Runs local = local_.slice(offset, size, here);
    const std::size_t moved =
        mapped_ != nullptr
            ? copy_by_processor(direction, static_cast<std::byte*>(mapped_) + offset, local)
            : copy_by_kernel(direction, owner_, remote_.slice(offset, size, there), local);
    if (moved == 0) {
      return false;
    }
    offset += moved;
    size -= moved;
  }
  return true;
}

bool copy_run(Direction direction, const Process& owner, const void* remote, weft_run local) {
  const MemoryDescription description{.size = local.size, .address = remote, .run_count = 1};
  return RemoteMemory(owner, description, Runs(&local, 1)).copy(direction, 0, local.size);
}

}  // namespace weft::shm
