// Running `weft_ps --read-stacks`.
#include "watch/stack_reader.hpp"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <algorithm>
#include <mutex>
#include <weft/descriptor.hpp>
#include <weft/error.hpp>

#include "ps/dialogue.hpp"
#include "support/prefix.hpp"
#include "watch/background.hpp"

namespace weft::mpirun {
namespace {

/// Returns 0, or the error.
int start_reader(const std::vector<std::string>& words, int output, pid_t& reader) {
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (const std::string& word : words) {
    arguments.push_back(const_cast<char*>(word.c_str()));
  }
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  for (const int stream : {STDIN_FILENO, STDERR_FILENO}) {
    posix_spawn_file_actions_addopen(&actions, stream, "/dev/null", O_RDWR, 0);
  }
  const int error =
      posix_spawn(&reader, arguments.front(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// Returns why any rank that it has left out is so.
std::string run_reader(std::span<RankPicture* const> ranks, Deadline deadline, std::string& bytes) {
  constexpr const char* too_late = "there was not enough time to read it";
  // A thread can have only one tracer. Our threads may outlive main.
  static auto& one_reader = *new std::timed_mutex;
  const std::unique_lock lock(
      one_reader, std::chrono::system_clock::now() + (deadline - std::chrono::steady_clock::now()));
  const auto left =
      std::chrono::ceil<std::chrono::milliseconds>(deadline - std::chrono::steady_clock::now());
  if (!lock || left.count() <= 0) {
    return too_late;
  }
  std::vector<std::string> words{installation_prefix() + "/bin/weft_ps", read_stacks_option,
                                 std::to_string(left.count())};
  for (const RankPicture* rank : ranks) {
    words.push_back(std::to_string(rank->pid));
  }
  std::array<int, 2> ends{-1, -1};
  int error = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0 ? 0 : errno;
  const Descriptor ours(ends[0]);
  pid_t reader = 0;
  if (const Descriptor theirs(ends[1]); error == 0) {
    error = start_reader(words, theirs.get(), reader);
  }
  if (error != 0) {
    return fmt::format("{} cannot be run: {}", words.front(), system_reason(error));
  }
  // The monitor's own loop may well reap it first.
  in_background([reader] { waitpid(reader, nullptr, 0); });
  return receive_all(ours.get(), bytes, deadline) && std::chrono::steady_clock::now() < deadline
             ? "the process that reads stacks has died, as under a filter that kills for ptrace"
             : too_late;
}

}  // namespace

void read_stacks(std::span<RankPicture* const> ranks, Deadline deadline) {
  if (ranks.empty()) {
    return;
  }
  std::string bytes;
  const std::string excuse = run_reader(ranks, deadline, bytes);
  std::vector<ProcessStacks> read = decode_stacks(bytes);
  for (std::size_t index = 0; index < ranks.size(); ++index) {
    RankPicture& rank = *ranks[index];
    if (index < read.size()) {
      rank.pid = read[index].pid;
      rank.stacks = std::move(read[index].threads);
      rank.why_no_stacks = std::move(read[index].why_none);
    } else {
      rank.why_no_stacks = excuse;
    }
  }
}

}  // namespace weft::mpirun
