// Timing a row, and the benchmark program's main function.
#include "row.hpp"

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <vector>

namespace bench {
namespace {

constexpr int samples = 9;
constexpr double shortest_batch = 0.003;

/// The slowest rank's time, so that every rank draws the same conclusions from it.
double time_batch(const std::function<void(long)>& batch, long steps) {
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  batch(steps);
  double seconds = MPI_Wtime() - start;
  MPI_Allreduce(MPI_IN_PLACE, &seconds, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  return seconds;
}

class SilentReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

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

std::string size_name(int bytes) {
  if (bytes % mib == 0) {
    return std::to_string(bytes / mib) + " MiB";
  }
  return bytes % kib == 0 ? std::to_string(bytes / kib) + " KiB" : std::to_string(bytes) + " B";
}

/// Finding the batch's length is also the warm-up. The counter `ns` is the median of the samples.
void Row::measure_batches(double units, const std::function<void(long)>& batch) {
  long steps = 1;
  time_batch(batch, steps);
  while (std::min(time_batch(batch, steps), time_batch(batch, steps)) < shortest_batch) {
    steps *= 2;
  }
  std::vector<double> times;
  while (state_.KeepRunning()) {
    times.push_back(time_batch(batch, steps) / steps / units);
    state_.SetIterationTime(times.back());
  }
  std::sort(times.begin(), times.end());
  state_.counters["ns"] = 1e9 * times[times.size() / 2];
}

void add_row(const std::string& name, double goal, const std::function<void(Row&)>& body) {
  const auto run = [goal, body](benchmark::State& state) {
    Row row(state);
    body(row);
    state.counters["goal"] = goal;
  };
  benchmark::RegisterBenchmark(name.c_str(), run)->UseManualTime()->Iterations(samples);
}

}  // namespace bench

int main(int argc, char** argv) {
  // Only the rows of the group "threads" pay for locks.
  const bool threads = argc > 1 && std::strstr(argv[argc - 1], "^threads/") != nullptr;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  if (parent != MPI_COMM_NULL) {
    bench::meet_parent(parent);
    MPI_Finalize();
    return 0;
  }
  bench::add_message_rows();
  bench::add_datatype_rows();
  bench::add_collective_rows();
  bench::add_one_sided_rows();
  bench::add_file_rows();
  bench::add_spawn_row(argv[0]);
  benchmark::Initialize(&argc, argv);
  bench::SilentReporter silence;
  benchmark::RunSpecifiedBenchmarks(bench::rank() == 0 ? nullptr : &silence);
  benchmark::Shutdown();
  MPI_Finalize();
}
