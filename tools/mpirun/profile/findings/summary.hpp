// A job's tallies, added up by rank and by the place in the program that made the calls.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "profile/profile.hpp"
#include "support/text.hpp"

namespace weft::mpirun {

struct CallSums {
  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  double seconds = 0;
  /// Of `count`, the polls that found nothing.
  std::uint64_t in_vain = 0;
  /// The time outside MPI before the calls is one or the other.
  double computed_before = 0;
  double between_polls = 0;

  void add(const Tally& tally);
  void add(const CallSums& other);
  /// The time for which the calls kept their threads from computing.
  double held() const { return seconds + between_polls; }
};

/// One function, called from one line or, if no line is known, from one address.
struct Origin {
  std::string call;
  /// Null if it is not known.
  const CallSite* site = nullptr;
  /// Over the ranks.
  CallSums sums;
  /// Of all their runs.
  double share = 0;
  int ranks = 0;
  int slowest_rank = 0;
  double most_seconds = 0;
};

struct RankSummary {
  /// Null if the rank is missing.
  const RankProfile* profile = nullptr;
  /// For each of its tallies, an index into `JobSummary::origins`. So is the key of `sums`.
  std::vector<int> origins;
  std::map<int, CallSums> sums;
  /// What a sum over its threads is multiplied by to give a part of the run: 1 with one thread.
  double per_thread = 1;
  /// The part of the run that it spent outside MPI, and not between polls.
  double computing = 0;

  /// Zeros if it made no such call.
  CallSums at(int origin) const;
  double mpi_share() const;
  bool has_busy_threads() const { return per_thread < 0.95; }
};

/// It points into the profile, which must outlive it.
struct JobSummary {
  explicit JobSummary(const JobProfile& job);

  /// Whether a tally's or a flow's peer is a rank with a profile.
  bool has(int rank) const;
  /// "MPI_Send at solver.c:88".
  std::string in_words(int origin) const;
  /// "" or " of spawned job 2".
  std::string label() const;

  int number = 1;
  /// Index r is rank r.
  std::vector<RankSummary> ranks;
  std::vector<int> present;
  std::vector<int> missing;
  /// Those that are present, and did not finalize.
  std::vector<int> cut_short;
  std::vector<Origin> origins;
  Names programs;
  std::size_t hosts = 0;
  /// The longest run of a rank.
  double seconds = 0;

  // Sums over the ranks.
  double rank_seconds = 0;
  double mpi_seconds = 0;
  std::vector<std::uint64_t> sizes;
  std::vector<TransportUse> transports;
  std::uint64_t messages = 0;
  std::uint64_t message_bytes = 0;
};

/// 0 if there is no whole.
inline double share_of(double part, double whole) {
  return whole > 0 ? part / whole : 0;
}

/// The least size that an index of `RankProfile::sizes` counts.
inline std::uint64_t least_bytes_of(std::size_t size_class) {
  return size_class == 0 ? 0 : std::uint64_t{1} << std::min<std::size_t>(size_class - 1, 63);
}

}  // namespace weft::mpirun
