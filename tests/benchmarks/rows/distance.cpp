// Timing a cache line's trip between two ranks.
#include "distance.hpp"

#include <fcntl.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "row.hpp"

namespace bench {

Distance::Distance() : my_turn_(rank()) {
  int owner = getpid();
  MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const std::string name = "/weft-benchmark-" + std::to_string(owner);
  const int file = shm_open(name.c_str(), O_CREAT | O_RDWR, 0600);
  require(file >= 0 && ftruncate(file, sizeof *line_) == 0, "making shared memory");
  void* page = mmap(nullptr, sizeof *line_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  require(page != MAP_FAILED, "mapping shared memory");
  line_ = static_cast<std::atomic<long>*>(page);
  close(file);
  MPI_Barrier(MPI_COMM_WORLD);
  shm_unlink(name.c_str());
}

Distance::~Distance() {
  munmap(line_, sizeof *line_);
}

void Distance::hand_off(int times) {
  constexpr int patience = 20000;  // Polls, after which the other rank may be waiting for this CPU.
  for (const long end = my_turn_ + times; my_turn_ < end; my_turn_ += 2) {
    for (long polls = 0; line_->load(std::memory_order_acquire) != my_turn_; ++polls) {
      if (polls > patience) {
        sched_yield();
      }
    }
    line_->store(my_turn_ + 1, std::memory_order_release);
  }
}

/// The median of five parts, so that one interrupt does not look like a move.
double Distance::hand_off_nanoseconds() {
  constexpr int part = 100;
  hand_off(4);  // The ranks meet.
  std::array<double, 5> times{};
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    hand_off(part);
    const auto elapsed = std::chrono::steady_clock::now() - start;
    time = std::chrono::duration<double, std::nano>(elapsed).count() / part;
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace bench
