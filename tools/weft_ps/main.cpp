// weft_ps: lists this user's running jobs, or shows what each rank of one is doing.
#include <getopt.h>

#include <algorithm>
#include <array>
#include <cstdio>

#include "command/command.hpp"
#include "command/words.hpp"
#include "mca/report.hpp"
#include "printing.hpp"
#include "stacks/reader.hpp"

namespace weft::ps {
namespace {

using mpirun::give_up;
using mpirun::wrong_usage;

constexpr const char* usage_text = R"(usage: weft_ps [--json]
       weft_ps [--json] [--stacks] [--ranks LIST] PID

Lists your running MPI jobs, or shows what each rank of one is doing.
PID is that of an mpirun, or of one of its ranks.

  -s, --stacks       also show the ranks' stacks
  -r, --ranks LIST   show only these ranks, such as 0-3,8
      --json         print JSON
  -h, --help         print this text
  -V, --version      print the version
)";

/// Returns what to print.
std::string answer_command_line(int count, char** words) {
  constexpr std::array<option, 6> options{{{"stacks", no_argument, nullptr, 's'},
                                           {"ranks", required_argument, nullptr, 'r'},
                                           {"json", no_argument, nullptr, 'j'},
                                           {"help", no_argument, nullptr, 'h'},
                                           {"version", no_argument, nullptr, 'V'},
                                           {}}};
  mpirun::PsQuestion question;
  for (int letter = 0;
       (letter = getopt_long(count, words, "sr:hV", options.data(), nullptr)) >= 0;) {
    switch (letter) {
      case 's':
        question.stacks = true;
        break;
      case 'r':
        std::ranges::copy(mpirun::parse_number_list(optarg, "--ranks"),
                          std::back_inserter(question.ranks));
        break;
      case 'j':
        question.json = true;
        break;
      case 'h':
        return usage_text;
      case 'V':
        return "weft_ps (Weft) " WEFT_VERSION "\n";
      default:
        give_up(wrong_usage, "weft_ps --help lists the options");
    }
  }
  std::ranges::sort(question.ranks);

  if (count - optind > 1) {
    give_up(wrong_usage, "weft_ps shows one job at a time, but {} pids are given", count - optind);
  }
  if (optind == count) {
    if (question.stacks || !question.ranks.empty()) {
      give_up(wrong_usage, "{} needs the pid of a job; weft_ps with no argument lists them",
              question.stacks ? "--stacks" : "--ranks");
    }
    const std::vector<Reply> replies = ask_all_roots(question);
    return question.json ? list_as_json(replies) : list_as_text(replies);
  }
  question.picture = true;
  const Reply reply = ask_about(mpirun::parse_number(words[optind], "a job's pid"), question);
  return question.json ? job_as_json(reply) : job_as_text(reply);
}

void run(int count, char** words) {
  if (count > 1 && std::string_view(words[1]) == mpirun::read_stacks_option) {
    read_stacks_for_monitor(std::vector<std::string>(words + 2, words + count));
    return;
  }
  // Nothing is printed until the root has been let go, so a slow reader does not hold it.
  const std::string text = answer_command_line(count, words);
  if (std::fputs(text.c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
    give_up(mpirun::failed, "cannot write to standard output: {}", system_reason());
  }
}

}  // namespace
}  // namespace weft::ps

int main(int count, char** words) {
  try {
    weft::ps::run(count, words);
    return 0;
  } catch (const std::exception& error) {
    weft::warn(error.what());
    const auto* failure = dynamic_cast<const weft::mpirun::Failure*>(&error);
    return failure != nullptr ? failure->status() : weft::mpirun::failed;
  }
}
