// The benchmark program. Under mpirun it is an ordinary Google Benchmark program, whose times are
// medians of batches. Options of its own come first:
//   --list          prints each row's name, bar and description, and needs no mpirun
//   --threads       asks for MPI_THREAD_MULTIPLE
//   --serve SOCKET  runs the rows that compare.py asks for, and sleeps between them
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cstdio>
#include <optional>
#include <string_view>

#include "row.hpp"

namespace bench {
namespace {

class SilentReporter : public benchmark::BenchmarkReporter {
  bool ReportContext(const Context& /*context*/) override { return true; }
  void ReportRuns(const std::vector<Run>& /*runs*/) override {}
};

void add_all_rows(char* program) {
  add_message_rows();
  add_halo_rows();
  add_request_rows();
  add_local_rows();
  add_reduction_rows();
  add_collective_rows();
  add_communicator_rows();
  add_datatype_rows();
  add_one_sided_rows();
  add_epoch_rows();
  add_file_rows();
  add_thread_rows();
  add_growth_rows();
  add_spawn_row(program);
}

void register_row(const RowEntry& entry, Timing& timing) {
  const auto run = [&entry, &timing](benchmark::State& state) {
    Row row(state, timing);
    entry.body(row);
  };
  benchmark::RegisterBenchmark(entry.name.c_str(), run)->UseManualTime()->Iterations(1);
}

int connect_to(std::string_view path) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  path.copy(address.sun_path, sizeof address.sun_path - 1);
  const int line = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
  require(connect(line, reinterpret_cast<sockaddr*>(&address), sizeof address) == 0,
          "connecting to compare.py");
  return line;
}

/// Each rank is sent "ROW BATCHES SECONDS", and answers with its batches, one to a line. The alarm
/// ends a rank that hangs in the row, even if compare.py and the launcher are gone by then.
void serve(std::string_view path, Timing& timing) {
  const int line = connect_to(path);
  SilentReporter silence;
  for (std::string order(200, '\0'); recv(line, order.data(), order.size() - 1, 0) > 0;
       order.assign(order.size(), '\0')) {
    const std::string name = order.substr(0, order.find(' '));
    unsigned seconds = 0;
    require(std::sscanf(&order[name.size()], "%d %u", &timing.wanted_batches, &seconds) == 2,
            "the order from compare.py");
    alarm(seconds);
    benchmark::ClearRegisteredBenchmarks();
    for (const RowEntry& entry : catalogue()) {
      if (entry.name == name) {
        register_row(entry, timing);
      }
    }
    require(benchmark::RunSpecifiedBenchmarks(&silence) == 1, "the row's name");
    MPI_Barrier(MPI_COMM_WORLD);
    alarm(0);
    std::string answer;
    for (const Batch& batch : timing.batches) {
      for (const double figure :
           {batch.nanoseconds_each, batch.seconds, batch.hand_off_before, batch.hand_off_after}) {
        answer += std::to_string(figure) + " ";
      }
      answer += "\n";
    }
    send(line, answer.data(), answer.size(), MSG_NOSIGNAL);
  }
  alarm(10);
  close(line);
}

/// `words` has the program's name, and the options after --threads.
void run_rows(int count, char** words) {
  std::optional<Distance> distance;
  Timing timing;
  if (ranks() == 2) {
    timing.distance = &distance.emplace();
  }
  if (count == 3 && std::string_view(words[1]) == "--serve") {
    serve(words[2], timing);
    return;
  }
  for (const RowEntry& entry : catalogue()) {
    register_row(entry, timing);
  }
  benchmark::Initialize(&count, words);
  SilentReporter silence;
  require(benchmark::RunSpecifiedBenchmarks(rank() == 0 ? nullptr : &silence) > 0, "the filter");
  benchmark::Shutdown();
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
  bench::add_all_rows(argv[0]);
  const std::string_view first = argc > 1 ? argv[1] : "";
  if (first == "--list") {
    for (const bench::RowEntry& entry : bench::catalogue()) {
      std::printf("%s\t%.2f\t%s\n", entry.name.c_str(), entry.bar, entry.description.c_str());
    }
    return 0;
  }
  const bool threads = first == "--threads";
  const int level = threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
  int provided = 0;
  MPI_Init_thread(nullptr, nullptr, level, &provided);
  bench::require(provided >= level, "the level of thread support");
  if (threads) {
    argv[1] = argv[0];
    --argc;
    ++argv;
  }
  MPI_Comm parent = MPI_COMM_NULL;
  MPI_Comm_get_parent(&parent);
  if (parent == MPI_COMM_NULL) {
    bench::run_rows(argc, argv);
  } else {
    bench::meet_parent(parent);
  }
  MPI_Finalize();
}
