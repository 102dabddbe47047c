// Starting mpirun, and the folder that its ranks share.
#include "jobs.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <fstream>
#include <iostream>
#include <system_error>
#include <weft/descriptor.hpp>

namespace weft::selftest {
namespace {

constexpr int mpirun_timed_out = 110;
/// Each pretend node then has a leader and others, and the two differ in size.
constexpr int fewest_ranks_on_two_nodes = 5;

constinit std::atomic<int> interrupting_signal = 0;
constinit std::atomic<pid_t> running_mpirun = 0;

void pass_signal_on(int number) {
  interrupting_signal = number;
  if (const pid_t mpirun = running_mpirun) {
    kill(mpirun, SIGTERM);
  }
}

/// Returns the status as `waitpid` gives it. `errors` becomes the command's standard error.
int run_to_end(std::vector<std::string> words, int errors) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) {
    pointers.push_back(word.data());
  }
  pointers.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO);
  pid_t child = 0;
  const int error = posix_spawn(&child, pointers[0], &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw std::system_error(error, std::generic_category(), "cannot run " + words[0]);
  }
  running_mpirun = child;
  int status = 0;
  waitpid(child, &status, 0);
  running_mpirun = 0;
  return status;
}

/// Tries a small hole first, since a file system that has none would write gigabytes.
std::string obstacle_to_large_files(const std::string& folder) {
  rlimit limit{};
  if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && limit.rlim_cur < rlim_t{largest_file}) {
    return "'ulimit -f' is below 5 GiB";
  }
  constexpr off_t hole = 16 << 20;
  const std::string path = folder + "/sparse";
  const Descriptor file(open(path.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0600));
  unlink(path.c_str());
  struct stat status {};
  const bool has_grown = pwrite(file.get(), "", 1, hole) == 1 && fstat(file.get(), &status) == 0;
  if (has_grown && status.st_blocks * S_BLKSIZE >= hole) {
    return "the file system has no sparse files";
  }
  if (!has_grown || pwrite(file.get(), "", 1, largest_file - 1) != 1) {
    return "the file system refuses 5 GiB: " + std::generic_category().message(errno);
  }
  return "";
}

}  // namespace

Jobs::Jobs(JobOptions options)
    : options_(std::move(options)),
      ledger_(Ledger::create(ledger_path_)),
      folder_(std::filesystem::absolute(options_.folder) / "weft_selftest.XXXXXX") {
  for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    if (std::signal(number, pass_signal_on) == SIG_IGN) {
      std::signal(number, SIG_IGN);
    }
  }
  if (mkdtemp(folder_.data()) == nullptr) {
    throw std::system_error(errno, std::generic_category(),
                            "cannot make a folder in " + options_.folder.string());
  }
  ledger_.folder.set(folder_);
  ledger_.timeout = options_.timeout;
}

Jobs::~Jobs() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::vector<std::string> Jobs::command_for(const Check& check) const {
  const std::vector<std::string> rank = rank_command(check, ledger_path_);
  const int ranks = check.setting == Check::Setting::two_nodes
                        ? std::max(options_.ranks, fewest_ranks_on_two_nodes)
                        : options_.ranks;
  std::vector<std::string> words{std::filesystem::path(rank[0]).replace_filename("mpirun"), "-n",
                                 std::to_string(ranks), "--timeout",
                                 std::to_string(options_.timeout)};
  for (const auto& [name, value] : options_.parameters) {
    words.insert(words.end(), {"--mca", name, value});
  }
  if (check.setting == Check::Setting::sleepy) {
    words.insert(words.end(),
                 {"--mca", "runtime_spin_time", "0", "--mca", "runtime_report_after", "1000000"});
  } else if (check.setting == Check::Setting::two_nodes) {
    words.insert(words.end(), {"--mca", "runtime_virtual_nodes", "2"});
  }
  // The ranks share the ledger, and so must be on this machine.
  words.insert(words.end(), {"--mca", "runtime_launcher", "local"});
  words.insert(words.end(), rank.begin(), rank.end());
  return words;
}

std::string Jobs::obstacle_to(const Check& check) const {
  if (check.setting == Check::Setting::large_files) {
    return obstacle_to_large_files(folder_);
  }
  return check.setting == Check::Setting::two_nodes && !has_network ? "there is no network btl"
                                                                    : "";
}

Jobs::Ending Jobs::run(const Check& check) {
  ledger_.signals.step = 0;
  ledger_.signals.arrivals = 0;
  ledger_.signals.culprit = Signals::nobody;
  ledger_.signals.passed = false;
  // The message with which a doomed job ends is shown only if its check has failed.
  const bool is_doomed = check.setting == Check::Setting::doomed;
  const Descriptor kept_errors(is_doomed ? memfd_create("errors", MFD_CLOEXEC) : -1);
  const int errors = kept_errors ? kept_errors.get() : STDERR_FILENO;
  const int status = interrupting_signal == 0 ? run_to_end(command_for(check), errors) : 0;
  if (interrupting_signal != 0) {
    throw Interrupted{interrupting_signal};
  }
  if (kept_errors && !ledger_.signals.passed) {
    std::cerr << std::ifstream("/proc/self/fd/" + std::to_string(errors)).rdbuf();
  }
  if (WIFEXITED(status) && WEXITSTATUS(status) == mpirun_timed_out) {
    return Ending::hung;
  }
  if (is_doomed ? ledger_.signals.passed.load() : status == 0) {
    return Ending::passed;
  }
  return culprit() >= 0 && culprit() != ledger_.subject ? Ending::spoiled : Ending::failed;
}

}  // namespace weft::selftest
