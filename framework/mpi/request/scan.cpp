// The marks by which a scan knows an active request without reading it.
#include "mpi/request/scan.hpp"

#include <algorithm>
#include <vector>

#include "support/immortal.hpp"

namespace weft {
namespace {

std::uintptr_t number_of(MPI_Request handle) {
  return reinterpret_cast<std::uintptr_t>(handle);
}

/// One mark for each slot of the table of requests. It equals the slot's handle if a scan may pass
/// over that: MPI_REQUEST_NULL, or a request that is active and will clear the mark when it ends.
class Marks {
 public:
  std::span<std::uint32_t> all() {
    if (current_.size() < request_handles.capacity()) [[unlikely]] {
      grow();
    }
    return current_;
  }

 private:
  [[gnu::noinline]] void grow() {
    current_ = kept_.emplace_back(
        std::max<std::size_t>(request_handles.capacity(), HandleSlots::first_free_index));
    current_[0] = 1;  // A handle of 0 is a bad one.
    current_[number_of(MPI_REQUEST_NULL)] = number_of(MPI_REQUEST_NULL);
  }

  std::span<std::uint32_t> current_;
  /// Requests may still refer to earlier marks.
  std::vector<std::vector<std::uint32_t>> kept_;
};

constinit Immortal<Marks> active_marks;

}  // namespace

int Scan::next_complete_or_stalled() {
  while (next_ < handles_.size()) {
    const MPI_Request handle = handles_[next_++];
    const Request* request = handle != MPI_REQUEST_NULL ? &request_from(handle) : nullptr;
    if (request == nullptr) {
      continue;
    }
    if (request->state() == Request::State::complete || request->stall() != nullptr) {
      return static_cast<int>(next_ - 1);
    }
    passed_ |= request->active() ? number_of(handle) : 0;
  }
  return MPI_UNDEFINED;
}

int Scan::next_complete() {
  if (requests_may_stall) [[unlikely]] {
    return next_complete_or_stalled();
  }
  const std::span<std::uint32_t> marks = active_marks->all();
  const auto mark_of = [&](std::uintptr_t number) -> std::uint32_t& {
    return marks[number & (marks.size() - 1)];
  };
  const std::span<const MPI_Request> handles = handles_;
  std::uintptr_t passed = passed_;
  std::size_t index = next_;
#pragma GCC unroll 4
  for (; index < handles.size(); ++index) {
    const std::uintptr_t number = number_of(handles[index]);
    if (mark_of(number) != number) [[unlikely]] {
      Request& request = request_from(handles[index]);
      if (request.state() == Request::State::complete) {
        break;
      }
      if (!request.active()) {
        continue;
      }
      mark_of(number) = number;
      request.clear_at_end(mark_of(number));
    }
    passed |= number;
  }
  passed_ = passed;
  next_ = index + 1;
  return index < handles.size() ? static_cast<int>(index) : MPI_UNDEFINED;
}

}  // namespace weft
