// Publishes the profile of a job that was never run, since a test cannot start 1,000 ranks or give
// a call site any name. Usage: made_up_profile STORY RANKS PREFIX TRACE
#include <cmath>
#include <csignal>
#include <iostream>
#include <map>

#include "command/command.hpp"
#include "profile/reports/publish.hpp"
#include "unit/profile/simulation.hpp"

namespace weft::mpirun {
namespace {

using Jobs = std::vector<JobProfile>;

/// Ranks on a square grid swap edges, 32 ranks to a host. The one at three quarters is slow.
JobProfile grid(int size) {
  Simulation run(size);
  const int side = static_cast<int>(std::sqrt(size));
  run.compute(0, 0.2);
  run.broadcast(31, 31);
  for (int step = 0; step < 2; ++step) {
    for (const int rank : run.everyone) {
      run.compute(rank, 0.5 + 0.001 * (rank % side));
      for (const int distance : {1, -1, side, -side}) {
        const int peer = (rank + distance + size) % size;
        const std::uint64_t bytes = std::abs(distance) == 1 ? 512 : 1 << 20;
        run.call(rank, {.call = "MPI_Sendrecv", .peer = peer, .bytes = bytes},
                 std::abs(distance) == 1 ? 52 : 57, run.clock(rank) + 1e-3 + 2e-8 * bytes);
        run.count_messages(rank, peer, 1, bytes);
      }
    }
    run.compute(size * 3 / 4, 0.4);
    run.meet(run.everyone, "MPI_Allreduce", 88, 1e-4);
  }
  run.reduce(95, 0.01);
  JobProfile job = run.finalize();
  for (RankProfile& rank : job.ranks) {
    rank.host = fmt::format("node{}", rank.rank / 32);
    rank.started = 1.7e9 + (rank.rank / 32 == 1 ? 3600 : 0) + rank.rank * 1e-6;
    rank.transports = {{.name = "near", .peers = 2, .frames = 4, .bytes = 2048},
                       {.name = "far", .peers = 2, .frames = 64, .bytes = 4 << 20}};
  }
  return job;
}

/// Rank r sends r + s + 1 bytes to each rank s.
Jobs all_to_all(int size) {
  JobProfile job = grid(size);
  for (RankProfile& rank : job.ranks) {
    rank.flows.clear();
    for (int to = 0; to < size; ++to) {
      rank.flows.push_back({to, 1, static_cast<std::uint64_t>(rank.rank + to + 1)});
    }
  }
  return {job};
}

/// Each name is hostile, rank 1 is missing, rank 2 is cut short, and there are spawned jobs.
Jobs troubled(int size) {
  const std::string name =
      "<!--<script>\"'&amp;<img src=x onerror=alert(1)>\x1b[2J\r\n\xff\xc0\xaf\xc2\x9b\u202e\u00e9";
  JobProfile job = grid(size);
  for (RankProfile& rank : job.ranks) {
    rank.host = rank.program = rank.transports[0].name = name;
    for (CallSite& site : rank.sites) {
      site.function = "</script><b>" + name;
      site.file = name;
      site.module = std::string(5000, '\xe4');
      site.line = site.line == 52 ? 0 : site.line;
    }
  }
  job.ranks[2].finalized = false;
  job.ranks.erase(job.ranks.begin() + 1);
  Jobs jobs = {job};
  for (int number = 2; number <= 5; ++number) {
    jobs.push_back(grid(number));
    jobs.back().number = number;
  }
  return jobs;
}

/// Many calls from many sites, before each of which another rank is late.
Jobs scattered(int size) {
  Simulation run(size);
  for (int phase = 0; phase < 14; ++phase) {
    for (int rank = phase % 7; rank < size; rank += 7) {
      run.compute(rank, 1);
    }
    run.meet(run.everyone, fmt::format("MPI_Neighbor_alltoallw_init{}", phase / 2), 10 + phase);
  }
  JobProfile job = run.finalize();
  for (RankProfile& rank : job.ranks) {
    for (CallSite& site : rank.sites) {
      site.file = std::string(300, 'f');
    }
  }
  return {job};
}

/// Every rank but 0 has 65,536 events of two threads, with 1,000 left out between their halves.
Jobs long_trace(int size) {
  JobProfile job = grid(size);
  for (RankProfile& rank : std::span(job.ranks).subspan(1)) {
    rank.events.clear();
    for (std::uint32_t index = 0; index < 1 << 16; ++index) {
      rank.events.push_back({1, index % 2, index * 1e-5, 1e-5, index});
    }
    rank.events_left_out = 1000;
  }
  return {job};
}

}  // namespace
}  // namespace weft::mpirun

int main(int /*count*/, char** words) {
  using namespace weft::mpirun;
  const std::map<std::string, Jobs (*)(int)> stories = {
      {"grid", [](int size) { return Jobs{grid(size)}; }},
      {"nothing", [](int size) { return Jobs{{.size = size}}; }},
      {"all_to_all", all_to_all},
      {"troubled", troubled},
      {"scattered", scattered},
      {"long_trace", long_trace}};
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    const ProfileOutput output{words[3], words[4]};
    check_writable(output);
    const Publication publication =
        publish_profile(stories.at(words[1])(std::stoi(words[2])), output);
    std::cerr << publication.screen << '\n';
    return publication.files_are_whole ? 0 : 1;
  } catch (const std::exception& refusal) {
    std::cerr << refusal.what() << '\n';
    return 2;
  }
}
