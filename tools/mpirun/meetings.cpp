// Counting the ranks that have arrived.
#include "meetings.hpp"

#include <algorithm>
#include <utility>

namespace weft::mpirun {

void Meetings::add_job(const std::string& job, std::size_t ranks) {
  const std::lock_guard lock(mutex_);
  by_job_[job].ranks = ranks;
}

void Meetings::remove_job(const std::string& job) {
  const std::lock_guard lock(mutex_);
  for (const auto& [rank, answer] : by_job_[job].waiting) {
    answer(false);
  }
  by_job_.erase(job);
}

void Meetings::note_death(const std::string& job, int rank) {
  const std::lock_guard lock(mutex_);
  if (const auto found = by_job_.find(job); found != by_job_.end()) {
    found->second.dead.insert(rank);
    refuse_if_hopeless(found->second);
  }
}

/// One that died while it waited has published its values, and so has done its part.
void Meetings::refuse_if_hopeless(Meeting& meeting) {
  if (!std::ranges::all_of(meeting.dead,
                           [&](int rank) { return meeting.waiting.contains(rank); })) {
    for (const auto& [rank, answer] : std::exchange(meeting.waiting, {})) {
      answer(false);
    }
  }
}

void Meetings::arrive(const std::string& job, int rank, Answer answer) {
  const std::lock_guard lock(mutex_);
  const auto found = by_job_.find(job);
  if (found == by_job_.end()) {
    answer(false);
    return;
  }
  Meeting& meeting = found->second;
  // A script may have started its program again.
  if (const Answer earlier = std::exchange(meeting.waiting[rank], std::move(answer))) {
    earlier(false);
  }
  refuse_if_hopeless(meeting);
  if (meeting.waiting.size() == meeting.ranks) {
    for (const auto& [each, its_answer] : std::exchange(meeting.waiting, {})) {
      its_answer(true);
    }
  }
}

}  // namespace weft::mpirun
