// Plays a job through on one clock for each rank, and keeps the profile that it would leave.
#pragma once

#include <algorithm>
#include <bit>
#include <numeric>

#include "profile/profile.hpp"

namespace weft::mpirun {

class Simulation {
 public:
  explicit Simulation(int size) : everyone(size), clocks_(size), last_calls_(size) {
    std::iota(everyone.begin(), everyone.end(), 0);
    job.size = size;
    for (const int rank : everyone) {
      job.ranks.push_back({.rank = rank, .host = "here", .program = "/opt/solver", .threads = 1});
    }
  }

  void compute(int rank, double seconds) { clocks_[rank] += seconds; }
  void compute_on_all(double seconds) {
    for (const int rank : everyone) {
      compute(rank, seconds);
    }
  }
  double clock(int rank) const { return clocks_[rank]; }

  /// A call that returns at that time, or at once if it has passed.
  void call(int rank, Tally what, int line, double until) {
    RankProfile& own = job.ranks[rank];
    const CallSite site{"solve", "/src/solver.c", line, "/opt/solver", 0x1000U + line};
    what.site = std::ranges::find(own.sites, site) - own.sites.begin();
    if (what.site == std::ssize(own.sites)) {
      own.sites.push_back(site);
    }
    what.count = std::max<std::uint64_t>(what.count, 1);
    what.seconds = std::max(0.0, until - clocks_[rank]);
    what.seconds_before = clocks_[rank] - last_calls_[rank];
    own.events.push_back({static_cast<std::uint32_t>(own.tallies.size()), 0, clocks_[rank],
                          what.seconds, what.bytes});
    own.tallies.push_back(what);
    own.mpi_seconds += what.seconds;
    own.seconds = last_calls_[rank] = clocks_[rank] += what.seconds;
  }

  static Tally with(const std::vector<int>& party, const std::string& name,
                    std::uint64_t bytes = 8) {
    const auto mix = [](std::uint64_t sum, int rank) { return sum * 1009 + rank; };
    return {.call = name,
            .party = std::accumulate(party.begin(), party.end(), std::uint64_t{1}, mix),
            .party_ranks = static_cast<int>(party.size()),
            .bytes = bytes};
  }

  double latest_of(const std::vector<int>& party) const {
    return clocks_[*std::ranges::max_element(party, {}, [&](int rank) { return clocks_[rank]; })];
  }

  /// No member leaves before the last has come.
  void meet(const std::vector<int>& party, const std::string& name, int line, double cost = 0,
            std::uint64_t bytes = 8) {
    const double end = latest_of(party) + cost;
    const Tally tally = with(party, name, bytes);
    for (const int rank : party) {
      call(rank, tally, line, end);
    }
  }
  void allreduce(int line) { meet(everyone, "MPI_Allreduce", line); }

  /// Only rank 0 waits.
  void reduce(int line, double cost = 0) {
    const double end = latest_of(everyone) + cost;
    const Tally tally = with(everyone, "MPI_Reduce");
    for (const int rank : everyone) {
      call(rank, tally, line, rank == 0 ? end : 0);
    }
  }

  /// They wait only for rank 0.
  void broadcast(int root_line, int line) {
    const Tally tally = with(everyone, "MPI_Bcast");
    for (const int rank : everyone) {
      call(rank, tally, rank == 0 ? root_line : line, clocks_[0]);
    }
  }

  /// It is sent from `line` and received at the next. One that has a cost holds its sender too.
  void message(int from, int to, int line, double cost = 0, std::uint64_t bytes = 8) {
    const double end = latest_of({from, to}) + cost;
    call(from, {.call = "MPI_Send", .peer = to, .bytes = bytes}, line, cost > 0 ? end : 0);
    call(to, {.call = "MPI_Recv", .peer = from, .bytes = bytes}, line + 1, end);
    count_messages(from, to, 1, bytes);
  }

  void count_messages(int from, int to, std::uint64_t messages, std::uint64_t bytes_each) {
    RankProfile& sender = job.ranks[from];
    auto flow = std::ranges::find(sender.flows, to, &Flow::to);
    flow = flow != sender.flows.end() ? flow : sender.flows.insert(flow, {.to = to});
    flow->messages += messages;
    flow->bytes += messages * bytes_each;
    sender.sizes.resize(65);
    sender.sizes[std::bit_width(bytes_each)] += messages;
  }

  JobProfile finalize() {
    meet(everyone, "MPI_Finalize", 99);
    for (RankProfile& rank : job.ranks) {
      rank.finalized = true;
    }
    return job;
  }

  std::vector<int> everyone;
  JobProfile job;

 private:
  std::vector<double> clocks_;
  std::vector<double> last_calls_;
};

}  // namespace weft::mpirun
