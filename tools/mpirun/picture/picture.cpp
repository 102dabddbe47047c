// Choosing ranks from a picture.
#include "picture/picture.hpp"

#include "observe/report/words.hpp"

namespace weft::mpirun {

std::vector<const RankPicture*> chosen_ranks(const JobPicture& job, std::span<const int> chosen) {
  std::vector<const RankPicture*> ranks;
  for (const RankPicture& rank : job.ranks) {
    if (is_chosen(rank.rank, chosen)) {
      ranks.push_back(&rank);
    }
  }
  return ranks;
}

std::vector<int> missing_ranks(const JobPicture& job, std::span<const int> chosen) {
  std::vector<int> missing;
  for (int rank = 0; rank < job.size; ++rank) {
    if (is_chosen(rank, chosen) &&
        !std::ranges::binary_search(job.ranks, rank, {}, &RankPicture::rank)) {
      missing.push_back(rank);
    }
  }
  return missing;
}

}  // namespace weft::mpirun
