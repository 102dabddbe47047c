// Each question gets a thread, so a weft_ps that is stuck holds up neither the jobs nor another.
#include "watch/answering.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <memory>

#include "command/hosts.hpp"
#include "picture/json.hpp"
#include "picture/text.hpp"
#include "ps/dialogue.hpp"
#include "ps/fields.hpp"
#include "ps/root_socket.hpp"
#include "support/text.hpp"
#include "watch/background.hpp"

namespace weft::mpirun {
namespace {

/// Each costs a descriptor, of which mpirun keeps only so many from its ranks.
constexpr long most_questions_at_once = 6;
constexpr std::size_t longest_question = 1 << 20;
constexpr std::chrono::seconds time_to_ask{2};
constexpr std::chrono::seconds time_to_listen{10};

bool holds_process(const Picture& picture, pid_t pid) {
  return std::ranges::any_of(picture, [pid, host = own_host_name()](const JobPicture& job) {
    return std::ranges::any_of(
        job.ranks, [&](const RankPicture& rank) { return rank.pid == pid && rank.host == host; });
  });
}

PsAnswer answer_to(const PsQuestion& question, WatchedJobs& jobs) {
  PsAnswer answer{.census = jobs.census()};
  if (!question.picture) {
    return answer;
  }
  const std::vector<int>& chosen = question.ranks;
  const Picture picture = jobs.picture({question.stacks, chosen, question.patience()});
  if (question.holding_process != 0 && !holds_process(picture, question.holding_process)) {
    return {"has no such process"};
  }
  if (const auto largest = std::ranges::max_element(picture, {}, &JobPicture::size);
      largest != picture.end() && !chosen.empty() && chosen.front() >= largest->size) {
    return {fmt::format("has no rank {}; its last is {}", chosen.front(), largest->size - 1)};
  }
  if (question.json) {
    answer.picture = picture_as_json(picture, chosen);
    return answer;
  }
  Names lines = picture_in_words(picture, chosen);
  if (lines.empty()) {
    lines.emplace_back("no rank is between MPI_Init and MPI_Finalize");
  }
  std::ranges::move(processes_in_words(picture, chosen), std::back_inserter(lines));
  answer.picture = "  " + joined(lines, "\n  ") + "\n";
  return answer;
}

void serve(int connection, WatchedJobs& jobs, const std::vector<std::string>& command) {
  std::string bytes;
  if (!receive_all(connection, bytes, deadline_in(time_to_ask), longest_question)) {
    return;
  }
  PsAnswer answer;
  try {
    answer = answer_to(decode_question(bytes), jobs);
    answer.command = command;
  } catch (const BrokenFields&) {
    answer.refusal = "does not understand this weft_ps; use the one of its own installation";
  } catch (const std::exception& error) {
    answer.refusal = fmt::format("could not look at its ranks: {}", error.what());
  }
  send_all(connection, encode(answer), deadline_in(time_to_listen));
}

}  // namespace

void start_answering(WatchedJobs& jobs, std::vector<std::string> command) {
  Descriptor listener = listen_as_root();
  if (!listener) {
    return;
  }
  // Every thread holds a share of it, by which they are counted.
  auto shared = std::make_shared<const std::vector<std::string>>(std::move(command));
  in_background([&jobs, shared = std::move(shared), listener = std::move(listener)] {
    constexpr std::chrono::milliseconds pause{20};
    while (true) {
      // Meanwhile further questions wait in the kernel.
      if (shared.use_count() > most_questions_at_once) {
        std::this_thread::sleep_for(pause);
        continue;
      }
      Descriptor connection(accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC));
      if (!connection) {
        std::this_thread::sleep_for(pause);
      } else if (leads_to_our_user(connection.get())) {
        in_background([&jobs, shared, connection = std::move(connection)] {
          serve(connection.get(), jobs, *shared);
        });
      }
    }
  });
}

}  // namespace weft::mpirun
