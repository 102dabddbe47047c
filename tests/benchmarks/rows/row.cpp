// Naming rows, and timing one in batches.
#include "row.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <set>

namespace bench {
namespace {

constexpr double shortest_batch = 0.004;
/// A slow row takes fewer batches, and ends after about this many seconds of them.
constexpr double longest_row = 0.25;

/// The slowest rank's time, so that every rank draws the same conclusions from it.
double time_steps(const std::function<void(long)>& take_steps, long steps) {
  const auto start = std::chrono::steady_clock::now();
  take_steps(steps);
  double seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

/// How many steps should fill a batch, given that `steps` took too few `seconds`.
long more_steps(long steps, double seconds) {
  return std::lround(std::ceil(steps * std::min(16.0, 1.15 * shortest_batch / seconds)));
}

std::string size_name(int bytes) {
  if (bytes % mib == 0) {
    return std::to_string(bytes / mib) + "MiB";
  }
  return bytes % kib == 0 ? std::to_string(bytes / kib) + "KiB" : std::to_string(bytes) + "B";
}

/// Powers of two, a size between each two, and both sides of those where protocols often change.
std::set<int> sweep_sizes() {
  std::set<int> sizes;
  for (int size = 8; size <= 16 * mib; size *= 2) {
    sizes.insert({size, std::max(8, size * 11 / 128 * 8)});
  }
  for (const int limit : {256, kib, 4 * kib, 8 * kib, 16 * kib, 32 * kib, 64 * kib, 256 * kib}) {
    sizes.insert({limit - 8, limit + 8});
  }
  return sizes;
}

}  // namespace

int rank() {
  int value = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &value);
  return value;
}

int ranks() {
  int value = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &value);
  return value;
}

void require(bool right, const char* what) {
  if (!right) {
    std::fprintf(stderr, "wrong result on rank %d: %s\n", rank(), what);
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
}

/// The batches that come out too short, and the first that does not, are the warm-up. Only a step
/// that takes longer than a whole row should is counted without one.
void Row::measure_batches(double units, const std::function<void(long)>& take_steps) {
  const auto meet = [this] {
    if (timing_.distance != nullptr) {
      return timing_.distance->hand_off_nanoseconds();
    }
    MPI_Barrier(MPI_COMM_WORLD);
    return 0.0;
  };
  std::vector<Batch>& batches = timing_.batches;
  batches.clear();
  long steps = 1;
  bool warm = false;
  double spent = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  double before = meet();
  while (std::ssize(batches) < timing_.wanted_batches && spent < longest_row) {
    const double seconds = time_steps(take_steps, steps);
    const double after = meet();
    if (seconds < shortest_batch) {
      steps = more_steps(steps, seconds);
    } else if (warm || seconds > 2 * longest_row) {
      batches.push_back({1e9 * seconds / steps / units, seconds, before, after});
      spent += seconds;
    } else {
      warm = true;
    }
    before = after;
  }

  std::vector<Batch> sorted = batches;
  std::ranges::sort(sorted, {}, &Batch::nanoseconds_each);
  const Batch& median = sorted[sorted.size() / 2];
  while (state_.KeepRunning()) {
    state_.SetIterationTime(1e-9 * median.nanoseconds_each);
  }
  state_.counters["hand_off_ns"] = median.hand_off_after;
}

std::vector<RowEntry>& catalogue() {
  static std::vector<RowEntry> entries;
  return entries;
}

void add_row(const std::string& name, double bar, const std::string& description,
             const std::function<void(Row&)>& body) {
  catalogue().push_back({name, bar, description, body});
}

const Series& Series::at(int bytes, double bar) const {
  add_row(group + "/" + name + "_" + size_name(bytes), bar, description,
          [run = body, bytes](Row& row) { run(row, bytes); });
  return *this;
}

const Series& Series::sweep() const {
  const Series swept{"sweep", name, description, body};
  for (const int bytes : sweep_sizes()) {
    swept.at(bytes);
  }
  return *this;
}

}  // namespace bench
