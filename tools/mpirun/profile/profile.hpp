// A job's profile, as it is read from the ranks' ledgers. It holds no address and no pointer, so it
// can go to another machine. Every report is a function of it alone.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "symbols/call_site.hpp"

namespace weft::mpirun {

/// The calls of one function, from one site, that depended on the same processes.
struct Tally {
  static constexpr int none = -1;

  /// "MPI_Send".
  std::string call;
  /// An index into `RankProfile::sites`; `none` once the ledger has run out of room.
  int site = none;
  /// The rank of this job on which the calls ended: a send's destination, the source of what was
  /// received or probed, a window's target, or the peer of the last request that a wait needed.
  int peer = none;
  /// For a collective call, or a wait for one: a number that stands for the communicator's members,
  /// and is the same on each of them, and how many they are. Otherwise both are 0.
  std::uint64_t party = 0;
  int party_ranks = 0;
  /// Whether they are tests or probes that found nothing.
  bool in_vain = false;
  /// Whether it is the one call that a thread was in when the rank ended.
  bool under_way = false;

  std::uint64_t count = 0;
  std::uint64_t bytes = 0;
  /// Summed over the threads. A call that was under way when the rank ended counts until then.
  double seconds = 0;
  /// The time that their threads spent outside MPI just before them. That before the first of
  /// several polls in vain counts for the site's other tally, so such polls have only their gaps.
  double seconds_before = 0;
};

/// The program's own messages, puts and accumulates to one rank.
struct Flow {
  /// `Tally::none` for all the processes of other jobs, and once the ledger has run out of room.
  int to = Tally::none;
  std::uint64_t messages = 0;
  std::uint64_t bytes = 0;
};

/// What one btl has sent, for the program and for the library.
struct TransportUse {
  std::string name;
  int peers = 0;
  std::uint64_t frames = 0;
  std::uint64_t bytes = 0;
  /// Of `peers`, those on the rank's own node, if the btl is one for networks.
  int detours = 0;
};

struct TraceEvent {
  /// An index into `RankProfile::tallies`.
  std::uint32_t tally = 0;
  /// From 0, in the order of their first calls.
  std::uint32_t thread = 0;
  /// From `RankProfile::started`.
  double start = 0;
  double seconds = 0;
  std::uint64_t bytes = 0;
};

struct RankProfile {
  int rank = 0;
  std::string host;
  std::string program;
  /// If not, it has aborted, died or been ended, and this is what it had done by then.
  bool finalized = false;
  /// Whether it has died, and its job has gone on.
  bool died = false;
  /// The end of MPI_Init, in seconds since 1970 by its host's clock.
  double started = 0;
  /// From then until the end of MPI_Finalize, or of the rank.
  double seconds = 0;
  /// The part of that in which any thread was in MPI.
  double mpi_seconds = 0;
  /// Those that have called MPI.
  int threads = 0;

  std::vector<CallSite> sites;
  /// Several may be alike in all but their sums.
  std::vector<Tally> tallies;
  std::vector<Flow> flows;
  /// Counts the messages of `flows` by `std::bit_width` of their bytes: 0, 1, 2-3, 4-7 ...
  std::vector<std::uint64_t> sizes;
  std::vector<TransportUse> transports;

  /// Empty without a trace. In order of their ends: a rank's first calls and its last, between
  /// which `events_left_out` are missing.
  std::vector<TraceEvent> events;
  std::uint64_t events_left_out = 0;
};

struct JobProfile {
  /// 1, or the number that reports give a spawned job.
  int number = 1;
  int size = 0;
  /// In order. A rank is missing if it never got through MPI_Init, or its node was lost.
  std::vector<RankProfile> ranks;
};

}  // namespace weft::mpirun
