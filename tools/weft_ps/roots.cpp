// Only processes that /proc shows as this user's are ever connected to.
#include "roots.hpp"

#include <sys/socket.h>

#include <algorithm>
#include <iterator>
#include <set>
#include <sstream>

#include "command/command.hpp"
#include "profile/findings/wording.hpp"
#include "ps/fields.hpp"
#include "ps/process_facts.hpp"
#include "ps/root_socket.hpp"

namespace weft::ps {
namespace {

using mpirun::facts_of;
using mpirun::failed;
using mpirun::give_up;
using mpirun::ProcessFacts;
using mpirun::PsQuestion;
using Sockets = std::multimap<pid_t, std::string>;

constexpr std::chrono::seconds time_to_answer{3};

struct Call {
  pid_t root = 0;
  Descriptor connection;
};

double age_of(pid_t pid) {
  // As proc(5) numbers them. The name, which comes before the state, may hold any character.
  constexpr std::size_t start_after_state = 22 - 3;
  const std::string line = mpirun::proc_file(pid, "stat");
  std::istringstream rest(line.substr(line.rfind(')') + 1));
  const std::vector<std::string> fields{std::istream_iterator<std::string>(rest), {}};
  timespec now{};
  clock_gettime(CLOCK_BOOTTIME, &now);
  return fields.size() <= start_after_state
             ? 0
             : std::max(0.0, now.tv_sec + now.tv_nsec / 1e9 -
                                 std::stod(fields[start_after_state]) / sysconf(_SC_CLK_TCK));
}

std::vector<std::string> command_of(pid_t pid) {
  std::vector<std::string> words;
  std::istringstream line(mpirun::proc_file(pid, "cmdline"));
  for (std::string word; std::getline(line, word, '\0');) {
    words.push_back(word);
  }
  return words;
}

/// The connection is empty if the process is no root of this user's.
Call call(pid_t pid, const Sockets& sockets, const PsQuestion& question) {
  const auto [first, end] = sockets.equal_range(pid);
  const std::optional<ProcessFacts> facts = first != end ? facts_of(pid) : std::nullopt;
  for (auto each = first; facts && facts->user == geteuid() && each != end; ++each) {
    if (Descriptor connection = mpirun::connect_to_root(pid, each->second)) {
      mpirun::send_all(connection.get(), encode(question), mpirun::deadline_in(time_to_answer));
      shutdown(connection.get(), SHUT_WR);
      return {pid, std::move(connection)};
    }
  }
  return {};
}

mpirun::PsAnswer await_answer(const Call& call, mpirun::Deadline deadline) {
  constexpr std::chrono::milliseconds between_looks{100};
  std::string bytes;
  while (true) {
    const mpirun::Deadline next_look = mpirun::deadline_in(between_looks);
    const bool is_over = mpirun::receive_all(call.connection.get(), bytes, next_look) ||
                         std::chrono::steady_clock::now() < next_look;
    if (is_over) {
      try {
        return mpirun::decode_answer(bytes);
      } catch (const mpirun::BrokenFields&) {
        return {"hung up before it had answered, as it does when its job ends"};
      }
    }
    if (const std::optional<ProcessFacts> facts = facts_of(call.root);
        facts && facts->is_stopped()) {
      return {facts->tracer != 0
                  ? "is stopped by a debugger"
                  : fmt::format("is stopped; 'fg' or 'kill -CONT {}' lets it go on", call.root)};
    }
    if (next_look >= deadline) {
      return {"does not answer"};
    }
  }
}

mpirun::Deadline deadline_for(const PsQuestion& question) {
  return mpirun::deadline_in(question.picture ? question.patience() + time_to_answer
                                              : time_to_answer);
}

Reply reply_to(const Call& call, mpirun::Deadline deadline) {
  std::vector<std::string> command = command_of(call.root);
  const double age = age_of(call.root);
  Reply reply{call.root, await_answer(call, deadline), age};
  if (reply.answer.command.empty()) {
    reply.answer.command = std::move(command);
  }
  return reply;
}

/// The process itself comes first.
Call call_ancestor(pid_t pid, const Sockets& sockets, const PsQuestion& question) {
  for (std::optional<ProcessFacts> facts; pid > 0 && (facts = facts_of(pid)); pid = facts->parent) {
    if (Call found = call(facts->process, sockets, question); found.connection) {
      return found;
    }
  }
  return {};
}

/// Under another launcher, a root is no relative of its ranks.
Call call_root_of_rank(pid_t rank, const Sockets& sockets, const PsQuestion& question) {
  for (const Reply& reply : ask_all_roots({.picture = true, .holding_process = rank})) {
    if (reply.answer.refusal.empty()) {
      return call(reply.root, sockets, question);
    }
  }
  return {};
}

Call find_root(pid_t pid, const ProcessFacts& facts, const PsQuestion& question) {
  const Sockets sockets = mpirun::root_sockets(getpid());
  if (Call found = call_ancestor(pid, sockets, question); found.connection) {
    return found;
  }
  const std::string name = fmt::format("process {} ({})", pid, mpirun::printable(facts.name));
  if (!sockets.contains(pid) && mpirun::root_sockets(pid).contains(pid)) {
    give_up(failed, "{} is in another network namespace; run weft_ps there", name);
  }
  std::vector<pid_t> family = mpirun::descendants_of(pid);
  family.insert(family.begin(), facts.process);
  const auto is_root = [&](pid_t each) { return sockets.contains(each); };
  if (std::ranges::count_if(family, is_root) > 1) {
    give_up(failed, "{} has started several jobs; weft_ps with no argument lists them", name);
  }
  const auto root = std::ranges::find_if(family, is_root);
  if (Call found = root != family.end() ? call(*root, sockets, question) : Call();
      found.connection) {
    return found;
  }
  if (const auto rank = std::ranges::find_if(family, mpirun::has_loaded_weft);
      rank != family.end()) {
    if (Call found = call_root_of_rank(*rank, sockets, question); found.connection) {
      return found;
    }
    give_up(failed,
            "{} is of no job that is watched from here; run weft_ps where its mpirun is, or if it "
            "has none, on the host of rank 0",
            name);
  }
  give_up(failed,
          "{} is neither Weft's mpirun nor part of a job; weft_ps with no argument lists jobs",
          name);
}

}  // namespace

std::vector<Reply> ask_all_roots(const PsQuestion& question) {
  const Sockets sockets = mpirun::root_sockets(getpid());
  std::vector<Call> calls;
  for (auto each = sockets.begin(); each != sockets.end();
       each = sockets.upper_bound(each->first)) {
    if (Call found = call(each->first, sockets, question); found.connection) {
      calls.push_back(std::move(found));
    }
  }
  const mpirun::Deadline deadline = deadline_for(question);
  std::vector<Reply> replies;
  for (const Call& each : calls) {
    Reply reply = reply_to(each, deadline);
    if (const auto facts = facts_of(each.root); facts && !facts->has_ended()) {
      replies.push_back(std::move(reply));
    }
  }
  return replies;
}

Reply ask_about(pid_t pid, const PsQuestion& question) {
  const std::optional<ProcessFacts> facts = facts_of(pid);
  if (!facts || (facts->has_ended() && mpirun::threads_of(pid).size() <= 1)) {
    give_up(failed, "there is no process {}; weft_ps with no argument lists jobs", pid);
  }
  if (facts->user != geteuid()) {
    give_up(failed, "process {} is another user's; only its owner can see a job", pid);
  }
  const Call found = find_root(pid, *facts, question);
  Reply reply = reply_to(found, deadline_for(question));
  if (!reply.answer.refusal.empty()) {
    give_up(failed, "job {} {}", reply.root, reply.answer.refusal);
  }
  return reply;
}

}  // namespace weft::ps
