// A picture: what each rank of some jobs is doing now. It holds no address and no pointer, so it
// can go to another machine. What weft_ps prints, and mpirun at a job's end, is a function of it.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "observe/snapshot.hpp"
#include "symbols/call_site.hpp"

namespace weft::mpirun {

struct ThreadStack {
  /// The system's number for it.
  int thread = 0;
  /// From the innermost. An inlined call has a frame of its own.
  std::vector<CallSite> frames;
  /// Why frames are missing, if any are.
  std::string problem;
};

struct RankPicture {
  int rank = 0;
  std::string host;
  /// On that host. 0 if it is not known.
  int pid = 0;
  RankSnapshot state;
  /// Empty unless they were asked for.
  std::vector<ThreadStack> stacks;
  /// Why there are none, though they were.
  std::string why_no_stacks;
};

struct JobPicture {
  /// As in a JobSnapshot.
  std::uint64_t id = 0;
  /// 1, or the number that reports give a spawned job.
  int number = 1;
  int size = 0;
  /// In order. A rank is missing if its node has not answered.
  std::vector<RankPicture> ranks;
};

using Picture = std::vector<JobPicture>;

/// For weft_ps's list.
struct Census {
  /// Of all jobs that are running.
  long ranks = 0;
  std::vector<std::string> hosts;
};

struct PictureRequest {
  bool stacks = false;
  /// In order. If there are any, only the ranks of each job with these numbers give their stacks.
  std::vector<int> ranks{};
  /// What has not come by then is left out.
  std::chrono::milliseconds patience{};
};

/// `chosen` is as the ranks of a PictureRequest.
std::vector<const RankPicture*> chosen_ranks(const JobPicture& job, std::span<const int> chosen);
std::vector<int> missing_ranks(const JobPicture& job, std::span<const int> chosen);

/// What follows a rank's number in a report: nothing, or " of spawned job 2".
inline std::string job_label(int number) {
  return number == 1 ? "" : " of spawned job " + std::to_string(number);
}

}  // namespace weft::mpirun
