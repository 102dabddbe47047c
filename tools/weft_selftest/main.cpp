// weft_selftest: runs each check as a job of its own, so that a crash or a hang has a name.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <array>
#include <chrono>
#include <filesystem>

#include "checks.hpp"

namespace weft::selftest {
namespace {

using Words = std::vector<std::string>;

constexpr int timed_out = 110;

struct Check {
  const char* name;
  const char* subject;
  void (*run)();
};

constexpr std::array all_checks{
    Check{"sizes", "messages of all small sizes, and round every limit", check_sizes},
    Check{"alignments", "messages from and to every alignment", check_alignments},
    Check{"order", "short and long messages keep their order", check_order},
    Check{"back-pressure", "a flood of messages to a slow receiver", check_back_pressure},
    Check{"wake-up", "a message wakes a sleeping rank", check_wake_up},
    Check{"collectives", "every kind, blocking and nonblocking", check_collectives},
    Check{"rma-transfers", "puts and gets", check_puts_and_gets},
    Check{"rma-atomicity", "fetches and accumulates on one cell", check_atomicity},
    Check{"pack-kernels", "packing and unpacking blocks of every length", check_packing},
    Check{"reductions", "the kernels of the predefined operations", check_reductions}};

struct Options {
  std::vector<std::pair<std::string, std::string>> parameters;
  Words only;
  int ranks = 3;
  int timeout = 10;
  bool as_rank = false;
};

int run_as_rank(const Check& check) {
  MPI_Init(nullptr, nullptr);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  try {
    check.run();
  } catch (const std::runtime_error& problem) {
    fmt::print(stderr, "weft_selftest: rank {}: {}\n", rank, problem.what());
    return 1;
  }
  return MPI_Finalize();
}

/// Returns mpirun's status.
int launch(const Check& check, const Options& options) {
  const std::filesystem::path self = std::filesystem::read_symlink("/proc/self/exe");
  Words words{self.parent_path() / "mpirun", "-n", std::to_string(options.ranks), "--timeout",
              std::to_string(options.timeout)};
  for (const auto& [name, value] : options.parameters) {
    words.insert(words.end(), {"--mca", name, value});
  }
  if (check.run == check_wake_up) {
    words.insert(words.end(),
                 {"--mca", "runtime_spin_time", "0", "--mca", "runtime_report_after", "1000000"});
  }
  words.insert(words.end(), {self, "--as-rank", "--only", check.name});
  std::vector<char*> pointers;
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  pid_t child = 0;
  if (const int error =
          posix_spawn(&child, pointers[0], nullptr, nullptr, pointers.data(), environ)) {
    throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
  }
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 1;
}

int run_checks(const Options& options) {
  constexpr int wrong_usage = 2;
  bool passed = true;
  bool has_hung = false;
  for (const Check& check : all_checks) {
    if (!options.only.empty() &&
        std::count(options.only.begin(), options.only.end(), check.name) == 0) {
      continue;
    }
    if (options.as_rank) {
      return run_as_rank(check);
    }
    // What makes one check hang would most likely make the next hang too.
    const auto start = std::chrono::steady_clock::now();
    const int status = has_hung ? 0 : launch(check, options);
    if (status == wrong_usage) {
      return status;
    }
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    const char* verdict = has_hung              ? "not run"
                          : status == 0         ? "ok"
                          : status == timed_out ? "FAILED (hung)"
                                                : "FAILED";
    fmt::print("{:<14} {:<14} {:>5.2f} s  {}\n", check.name, verdict, time.count(), check.subject);
    std::fflush(stdout);
    passed = passed && status == 0;
    has_hung = has_hung || status == timed_out;
  }
  return passed ? 0 : 1;
}

int run(int count, char** words) {
  Options options;
  Words names;
  for (const Check& check : all_checks) {
    names.emplace_back(check.name);
  }
  CLI::App app("Checks the selected components against what they promise.", "weft_selftest");
  app.add_option("--mca", options.parameters, "Set a parameter, as for mpirun")
      ->type_name("NAME VALUE");
  app.add_option("-n,--np", options.ranks, "The number of ranks")
      ->check(CLI::Range(2, 1024))
      ->capture_default_str();
  app.add_option("--only", options.only, "Run only these checks")->check(CLI::IsMember(names));
  app.add_option("--timeout", options.timeout, "The seconds after which a check counts as hung")
      ->check(CLI::PositiveNumber)
      ->capture_default_str();
  app.add_flag("--as-rank", options.as_rank)->group("");
  // mpirun's options work with one dash too.
  Words reversed(std::reverse_iterator(words + count), std::reverse_iterator(words + 1));
  std::replace(reversed.begin(), reversed.end(), std::string("-mca"), std::string("--mca"));
  try {
    app.parse(reversed);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  return run_checks(options);
}

}  // namespace
}  // namespace weft::selftest

int main(int count, char** words) {
  try {
    return weft::selftest::run(count, words);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "weft_selftest: %s\n", error.what());
    return 2;
  }
}
