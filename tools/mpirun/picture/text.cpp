// The layout of a picture. The words for a rank's waits are those of framework/observe.
#include "picture/text.hpp"

namespace weft::mpirun {

std::vector<std::string> picture_in_words(const Picture& picture, Occasion occasion) {
  std::vector<JobSnapshot> jobs;
  for (const JobPicture& job : picture) {
    jobs.push_back({job.id, job_label(job.number), std::vector<RankSnapshot>(job.size)});
    for (const RankPicture& rank : job.ranks) {
      jobs.back().ranks.at(rank.rank) = rank.state;
    }
  }
  return report_on(jobs, occasion);
}

}  // namespace weft::mpirun
