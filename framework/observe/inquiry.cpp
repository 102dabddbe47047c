// Asking, and looking for the answers.
#include "observe/inquiry.hpp"

#include <fmt/core.h>

#include <csignal>
#include <fstream>
#include <string>
#include <thread>

namespace weft {
namespace {

using Answer = RankSnapshot::Answer;

struct Question {
  const Respondent* rank;
  std::uint32_t number;
};

/// Why the process cannot answer, or `none` if it still may.
Answer hindrance_of(pid_t pid) {
  if (pid <= 0) {
    return Answer::none;
  }
  std::ifstream status(fmt::format("/proc/{}/status", pid));
  if (!status) {
    return kill(pid, 0) != 0 && errno == ESRCH ? Answer::ended : Answer::none;
  }
  char state = 0;
  int threads = 0;
  for (std::string line; threads == 0 && std::getline(status, line);) {
    if (line.starts_with("State:")) {
      state = line[std::min(line.find_first_not_of(" \t", 6), line.size())];
    } else if (line.starts_with("Threads:")) {
      threads = static_cast<int>(std::strtol(&line[8], nullptr, 10));
    }
  }
  // The first thread is a zombie from its own end on, while others may live.
  return state == 'T' || state == 't'   ? Answer::stopped
         : state == 'Z' && threads <= 1 ? Answer::ended
                                        : Answer::none;
}

/// Returns whether there is no more to wait for.
bool settle(const Question& question, bool looks_at_process) {
  const Notice& notice = *question.rank->notice;
  RankSnapshot& snapshot = *question.rank->snapshot;
  if (static_cast<std::int32_t>(notice.answered.load() - question.number) >= 0) {
    snapshot.statement = notice.answer.read();
    snapshot.answer = snapshot.statement ? Answer::given : Answer::none;
    return true;
  }
  const Notice::Hearing hearing = notice.hearing;
  const bool listens = hearing == Notice::Hearing::listening;
  snapshot.answer = looks_at_process || !listens ? hindrance_of(question.rank->pid) : Answer::none;
  if (snapshot.answer == Answer::none && hearing == Notice::Hearing::unready) {
    snapshot.answer = Answer::unready;
  }
  return snapshot.answer != Answer::none || !listens;
}

}  // namespace

void inquire(std::span<const Respondent> ranks, std::chrono::milliseconds patience) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::milliseconds longest_pause{16};
  const Clock::time_point deadline = Clock::now() + patience;
  std::vector<Question> open;
  for (const Respondent& rank : ranks) {
    if (rank.snapshot->running) {
      open.push_back({&rank, rank.notice->asked.fetch_add(1) + 1});
      rank.notice->ring();
    } else {
      rank.snapshot->answer = Answer::ended;
    }
  }
  // A look at a process costs far more than one at its notice, and most ranks answer soon.
  std::chrono::milliseconds pause{1};
  for (bool is_last = false; !open.empty() && !is_last;
       pause = std::min(2 * pause, longest_pause)) {
    std::this_thread::sleep_until(std::min(Clock::now() + pause, deadline));
    is_last = Clock::now() >= deadline;
    std::erase_if(open, [&](const Question& each) {
      return settle(each, is_last || pause == longest_pause);
    });
  }
  for (const Respondent& rank : ranks) {
    rank.snapshot->standstill = rank.notice->standstill();
    if (rank.snapshot->answer != Answer::given) {
      rank.snapshot->statement = rank.notice->posted.read();
    }
  }
}

}  // namespace weft
