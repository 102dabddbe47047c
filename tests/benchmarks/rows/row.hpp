// A row of the comparison: one operation, timed on all ranks at once. Everything here is portable
// MPI, so the same source is built against each library.
#pragma once

#include <benchmark/benchmark.h>
#include <mpi.h>

#include <functional>
#include <string>
#include <vector>

#include "distance.hpp"

namespace bench {

inline constexpr int kib = 1024;
inline constexpr int mib = 1024 * kib;

/// The ratio to the fastest peer that holds for any ordinary use of MPI.
inline constexpr double usual_bar = 1.05;

int rank();
int ranks();

/// Ends the job unless a result is right.
void require(bool right, const char* what);

/// Many steps of a row, timed together. Hand-offs take 0 ns in a job that has no Distance.
struct Batch {
  double nanoseconds_each;
  double seconds;
  double hand_off_before;
  double hand_off_after;
};

/// What the rows of a job share.
struct Timing {
  int wanted_batches = 7;
  Distance* distance = nullptr;
  std::vector<Batch> batches;  ///< Those of the latest row.
};

class Row {
 public:
  Row(benchmark::State& state, Timing& timing) : state_(state), timing_(timing) {}

  /// Reports the time of `step` over `units`, the number of operations in it. Collective.
  template <class Step>
  void measure(double units, Step step) {
    measure_batches(units, [&](long steps) {
      for (long index = 0; index < steps; ++index) {
        step();
      }
    });
  }

  /// The same, for a function that takes a given number of steps.
  void measure_batches(double units, const std::function<void(long)>& take_steps);

 private:
  benchmark::State& state_;
  Timing& timing_;
};

struct RowEntry {
  std::string name;  ///< "group/row"
  double bar;        ///< The highest ratio to the fastest peer that Weft allows itself.
  std::string description;
  std::function<void(Row&)> body;
};

std::vector<RowEntry>& catalogue();

void add_row(const std::string& name, double bar, const std::string& description,
             const std::function<void(Row&)>& body);

/// An operation that is timed at several sizes.
struct Series {
  std::string group;
  std::string name;
  std::string description;
  std::function<void(Row&, int bytes)> body;

  /// Adds a row with a name like "latency_32KiB".
  const Series& at(int bytes, double bar = usual_bar) const;

  /// Adds rows from 8 B to 16 MiB to the group "sweep".
  const Series& sweep() const;
};

void add_message_rows();
void add_halo_rows();
void add_request_rows();
void add_local_rows();
void add_thread_rows();
void add_reduction_rows();
void add_collective_rows();
void add_communicator_rows();
void add_datatype_rows();
void add_one_sided_rows();
void add_epoch_rows();
void add_file_rows();
void add_growth_rows();
void add_spawn_row(char* program);

/// The spawned child's half of the spawn row.
void meet_parent(MPI_Comm parent);

}  // namespace bench
