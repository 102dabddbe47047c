// The wording of waits, and the layout of a report.
#include "observe/words.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <unordered_map>

#include "observe/verdict.hpp"
#include "support/text.hpp"

namespace weft {
namespace {

/// The first job has no label of its own, but needs one where another job is meant by default.
std::string_view explicit_label(const JobSnapshot& job) {
  return job.label.empty() ? std::string_view(" of the first job") : job.label;
}

/// Whatever the waiter has said beside its own words, in brackets.
std::string particulars(const EnvelopeRecord& wait, Jobs jobs) {
  Names parts;
  if (wait.peer.rank != ProcessRecord::nobody) {
    parts.push_back(in_words(wait.peer, jobs));
  }
  if (wait.tag != EnvelopeRecord::no_tag) {
    parts.push_back(fmt::format("tag {}", wait.tag));
  }
  if (wait.object.kind != ObjectRecord::Kind::none) {
    parts.push_back(in_words(wait.object));
  }
  return parts.empty() ? "" : fmt::format(" ({})", joined(parts));
}

/// A peer with no tag is only whichever rank is next, and would set like ranks apart.
std::string collective_in_words(const EnvelopeRecord& wait, Jobs jobs) {
  return "the other ranks" +
         (wait.object.kind == ObjectRecord::Kind::none ? "" : " of " + in_words(wait.object)) +
         (wait.tag == EnvelopeRecord::no_tag
              ? ""
              : particulars({.peer = wait.peer, .tag = wait.tag}, jobs));
}

std::string partitioned_in_words(const WaitRecord& wait, Jobs jobs) {
  const std::string ends = in_words(wait.peer, jobs) + " " + envelope_in_words(wait);
  if (wait.kind == WaitRecord::Kind::receive) {
    return "a partitioned message from " + ends;
  }
  if (wait.unready_partitions == 0) {
    return fmt::format("its partitioned message to {} to {}", ends,
                       wait.unconnected ? "leave" : "be received");
  }
  return fmt::format("MPI_Pready on {} {} of its message to {}", wait.unready_partitions,
                     wait.unready_partitions == 1 ? "partition" : "partitions", ends);
}

std::string alternatives_in_words(const WaitRecord& wait) {
  return wait.alternatives == 0 ? ""
         : wait.alternatives == 1
             ? ", or for 1 other request"
             : fmt::format(", or for any of {} other requests", wait.alternatives);
}

/// Completes "waits for ...".
std::string awaited_in_words(const WaitRecord& wait, Jobs jobs) {
  if (wait.partitioned) {
    return partitioned_in_words(wait, jobs);
  }
  switch (wait.kind) {
    case WaitRecord::Kind::receive:
      return receive_in_words(wait, jobs);
    case WaitRecord::Kind::send:
      if (wait.unconnected) {
        return send_in_words(wait, jobs) + " to leave";
      }
      return send_in_words(wait, jobs) + " to be received" +
             (wait.spent_credit < 0
                  ? ""
                  : fmt::format(", as earlier messages have used up p2p_eager_credit ({} bytes)",
                                wait.spent_credit));
    case WaitRecord::Kind::collective:
      return collective_in_words(wait, jobs);
    default:
      return std::string(wait.what.view()) + particulars(wait, jobs);
  }
}

std::string unmatched_in_words(const Standstill& standstill, Jobs jobs) {
  Names each;
  for (const MessageRecord& message : standstill.unmatched.kept()) {
    each.push_back(fmt::format("{} bytes from {} {}", message.bytes, in_words(message.peer, jobs),
                               envelope_in_words(message)));
  }
  if (const std::size_t more = standstill.unmatched.left_out(); more != 0) {
    each.push_back(fmt::format("and {} more", more));
  }
  return "holds unmatched messages: " + joined(each, "; ");
}

/// Follows the rank's waits.
std::string connections_in_words(const Standstill& standstill, Jobs jobs) {
  std::string words;
  for (const ConnectionRecord& connection : standstill.pending_connections.kept()) {
    words += fmt::format("; btl {}'s connection to {} is pending", connection.btl.view(),
                         in_words(connection.peer, jobs));
  }
  const std::size_t more = standstill.pending_connections.left_out();
  return more == 0 ? words : fmt::format("{}, and {} more", words, more);
}

/// "rank 3", or "each of ranks 0-2,5".
std::string ranks_in_words(const std::vector<int>& ranks) {
  Names ranges;
  for (auto first = ranks.begin(); first != ranks.end();) {
    const auto last =
        std::adjacent_find(first, ranks.end(), [](int one, int next) { return next != one + 1; });
    const int end = last != ranks.end() ? *last : ranks.back();
    ranges.push_back(*first == end ? std::to_string(end) : fmt::format("{}-{}", *first, end));
    first = last != ranks.end() ? last + 1 : last;
  }
  return (ranks.size() == 1 ? "rank " : "each of ranks ") + joined(ranges, ",");
}

/// Sentences about a job's ranks, in the order of their first ranks. Each is printed once.
class Sentences {
 public:
  void add(int rank, const std::string& predicate) {
    const auto [place, is_new] = ranks_.try_emplace(predicate);
    place->second.push_back(rank);
    if (is_new) {
      order_.push_back(predicate);
    }
  }

  void print(const JobSnapshot& job, Names& lines) const {
    constexpr std::size_t most_lines = 40;
    for (const std::string& each : std::span(order_).first(std::min(order_.size(), most_lines))) {
      lines.push_back(fmt::format("{}{} {}", ranks_in_words(ranks_.at(each)), job.label, each));
    }
    if (order_.size() > most_lines) {
      lines.push_back(fmt::format("and {} more such lines", order_.size() - most_lines));
    }
  }

 private:
  std::unordered_map<std::string, std::vector<int>> ranks_;
  Names order_;
};

bool is_in_mpi(const RankSnapshot& rank) {
  return rank.running && rank.stage == RankSnapshot::Stage::in_mpi;
}

void report_on_ranks(const JobSnapshot& job, Jobs jobs, Names& lines) {
  Sentences states;
  Sentences unmatched;
  for (int index = 0; index < std::ssize(job.ranks); ++index) {
    const RankSnapshot& rank = job.ranks[index];
    if (rank.stage == RankSnapshot::Stage::finalized) {
      states.add(index, "has finalized");
    } else if (is_in_mpi(rank) && !rank.standstill) {
      states.add(index, "is not blocked in MPI");
    } else if (is_in_mpi(rank)) {
      states.add(index, waits_in_words(*rank.standstill, jobs));
      if (!rank.standstill->unmatched.kept().empty()) {
        unmatched.add(index, unmatched_in_words(*rank.standstill, jobs));
      }
    }
  }
  states.print(job, lines);
  unmatched.print(job, lines);
}

std::string cycle_in_words(Cycle cycle) {
  const JobSnapshot* home = cycle.front().job;
  const bool in_one_job = std::ranges::count(cycle, home, &RankOfJob::job) == std::ssize(cycle);
  cycle.push_back(cycle.front());
  Names steps;
  for (const auto& [job, rank] : cycle) {
    steps.push_back(fmt::format("{}{}", rank, in_one_job ? "" : job->label));
  }
  return fmt::format("the cycle of ranks{}: {}", in_one_job ? home->label : "",
                     joined(steps, " -> "));
}

}  // namespace

std::string in_words(const ProcessRecord& process, Jobs jobs) {
  if (process.rank == ProcessRecord::nobody) {
    return "MPI_PROC_NULL";
  }
  if (process.rank == ProcessRecord::anybody) {
    return "any rank";
  }
  if (process.other_job == 0) {
    return fmt::format("rank {}", process.rank);
  }
  const JobSnapshot* job = find_job(jobs, process.other_job);
  return job != nullptr
             ? fmt::format("rank {}{}", process.rank, explicit_label(*job))
             : fmt::format("rank {} of job {:08x}", process.rank, process.other_job >> 32);
}

std::string in_words(const ObjectRecord& object) {
  using Kind = ObjectRecord::Kind;
  if (object.kind == Kind::none) {
    return "a freed communicator";
  }
  if (object.kind == Kind::world || object.kind == Kind::self) {
    return object.kind == Kind::world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF";
  }
  if (!object.name.view().empty()) {
    return fmt::format("communicator '{}'", object.name.view());
  }
  if (object.kind == Kind::intercommunicator) {
    return fmt::format("an intercommunicator of {} local and {} remote ranks", object.ranks,
                       object.remote_ranks);
  }
  return fmt::format("a communicator of {} {}", object.ranks, object.ranks == 1 ? "rank" : "ranks");
}

std::string envelope_in_words(const EnvelopeRecord& message) {
  return fmt::format(
      "with {} on {}",
      message.tag == EnvelopeRecord::any_tag ? "any tag" : fmt::format("tag {}", message.tag),
      in_words(message.object));
}

std::string receive_in_words(const EnvelopeRecord& message, Jobs jobs) {
  return fmt::format("a message from {} {}", in_words(message.peer, jobs),
                     envelope_in_words(message));
}

std::string send_in_words(const EnvelopeRecord& message, Jobs jobs) {
  return fmt::format("its message to {} {}", in_words(message.peer, jobs),
                     envelope_in_words(message));
}

std::string waits_in_words(const Standstill& standstill, Jobs jobs) {
  Names each;
  for (const WaitRecord& wait : standstill.waits.kept()) {
    each.push_back(fmt::format("in {} for {}{}", wait.call.view(), awaited_in_words(wait, jobs),
                               alternatives_in_words(wait)));
  }
  const std::size_t more = standstill.waits.left_out();
  return "waits " + joined(each, ", and in another thread ") +
         (more == 0 ? "" : fmt::format(", and in {} more", more)) +
         connections_in_words(standstill, jobs);
}

std::vector<std::string> report_on(Jobs jobs) {
  Names lines;
  for (const JobSnapshot& job : jobs) {
    if (std::ranges::any_of(job.ranks, is_in_mpi)) {
      report_on_ranks(job, jobs, lines);
    }
  }
  for (const Cycle& cycle : find_cycles(jobs)) {
    lines.push_back(cycle_in_words(cycle));
  }
  return lines;
}

}  // namespace weft
