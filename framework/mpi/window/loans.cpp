// Finding that a lent buffer has changed, and whether the program is to blame.
#include "mpi/window/loans.hpp"

#include <algorithm>
#include <map>
#include <weft/osc/bounds.hpp>

#include "mpi/diagnosis/diagnosis.hpp"
#include "mpi/diagnosis/mapped.hpp"
#include "mpi/diagnosis/words.hpp"
#include "mpi/window/window.hpp"
#include "runtime/progress/gate.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

struct ResultRun {
  std::intptr_t end;
  Loan* loan;
};

/// Of all windows, by their starts. Runs of different results do not overlap.
Immortal<std::map<std::intptr_t, ResultRun>> result_runs;

bool lies_in_a_window(const Buffer& buffer) {
  const Bounds bounds = bounds_of(buffer.plain());
  return std::ranges::any_of(window_handles.live(), [&](MPI_Win handle) {
    return Window::from(handle).memory.overlaps(bounds.low, bounds.high);
  });
}

}  // namespace

Loan::Loan(const Window& window, int rank, Role role, const weft_buffer& buffer)
    : window_(window),
      rank_(rank),
      role_(role),
      call_(current_call),
      buffer_(buffer),
      layout_(buffer_.layout),
      checksum_(checksum_of(buffer_)) {
  if (role != Role::result) {
    return;
  }
  for (Loan* earlier : results_sharing(buffer_)) {
    earlier->check();
    earlier->end();
  }
  for (const weft_run& run : long_runs(buffer_, 0)) {
    const auto begin = reinterpret_cast<std::intptr_t>(run.base);
    (*result_runs)[begin] = {begin + static_cast<std::intptr_t>(run.size), this};
    runs_.push_back(begin);
  }
}

void Loan::end() {
  watched_ = false;
  for (const std::intptr_t begin : std::exchange(runs_, {})) {
    result_runs->erase(begin);
  }
}

void Loan::check() const {
  if (!watched_) {
    return;
  }
  const bool is_freed = !is_mapped(buffer_);
  if (!is_freed && (checksum_of(buffer_) == checksum_ || lies_in_a_window(buffer_))) {
    return;
  }
  report_mistake(
      MPI_ERR_BUFFER,
      fmt::format("the {} buffer of its {} {} {} on {} was {} before the operation was "
                  "complete; leave it alone until a fence, MPI_Win_complete, an unlock, a flush or "
                  "a wait on its request has returned",
                  role_ == Role::origin    ? "origin"
                  : role_ == Role::compare ? "compare"
                                           : "result",
                  call_, role_ == Role::result ? "from" : "to",
                  window_.communicator().peer(rank_).describe(),
                  window_.name.empty() ? "a window" : fmt::format("window '{}'", window_.name),
                  is_freed ? "freed" : "changed"));
}

std::vector<Loan*> Loan::results_sharing(const Buffer& buffer) {
  std::vector<Loan*> found;
  for (const weft_run& run : long_runs(buffer, 0)) {
    const auto begin = reinterpret_cast<std::intptr_t>(run.base);
    auto next = result_runs->lower_bound(begin + static_cast<std::intptr_t>(run.size));
    while (next != result_runs->begin() && (--next)->second.end > begin) {
      found.push_back(next->second.loan);
    }
  }
  std::ranges::sort(found);
  found.erase(std::unique(found.begin(), found.end()), found.end());
  return found;
}

void Loan::deliver(const Buffer& from, const Buffer& to) {
  const std::vector<Loan*> touched = results_sharing(to);
  std::ranges::for_each(touched, &Loan::check);
  copy(from, to);
  for (Loan* loan : touched) {
    loan->checksum_ = checksum_of(loan->buffer_);
  }
}

}  // namespace weft
