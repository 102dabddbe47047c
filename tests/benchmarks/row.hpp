// A row of the comparison: one operation, timed on all ranks at once. Everything here is portable
// MPI, so the same source is built against each library.
#pragma once

#include <benchmark/benchmark.h>
#include <mpi.h>

#include <functional>
#include <string>

namespace bench {

inline constexpr int kib = 1024;
inline constexpr int mib = 1024 * kib;

int rank();
int ranks();

/// Ends the job unless a result is right.
void require(bool right, const char* what);

/// "8 B", "32 KiB" or "1 MiB".
std::string size_name(int bytes);

class Row {
 public:
  explicit Row(benchmark::State& state) : state_(state) {}

  /// Reports the time of `step` over `units`, the number of operations in it. Collective.
  template <class Step>
  void measure(double units, Step step) {
    measure_batches(units, [&](long steps) {
      for (long index = 0; index < steps; ++index) {
        step();
      }
    });
  }

 private:
  void measure_batches(double units, const std::function<void(long)>& batch);

  benchmark::State& state_;
};

/// `name` is "group/row". `goal` is the ratio to the fastest peer that Weft aims for.
void add_row(const std::string& name, double goal, const std::function<void(Row&)>& body);

void add_message_rows();
void add_datatype_rows();
void add_collective_rows();
void add_one_sided_rows();
void add_file_rows();
void add_spawn_row(char* program);

/// The spawned child's half of the spawn row.
void meet_parent(MPI_Comm parent);

}  // namespace bench
