// The sentences on a rank, and the layout of a report.
#include "observe/report/words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "observe/report/blame.hpp"
#include "observe/report/phrases.hpp"
#include "observe/report/sentences.hpp"

namespace weft {
namespace {

std::string in_brackets(Names notes) {
  std::erase(notes, "");
  return notes.empty() ? "" : fmt::format(" ({})", joined(notes, "; "));
}

std::string ranks_in_words(const std::vector<RankOfJob>& ranks, const JobSnapshot& home,
                           Jobs jobs) {
  Names parts;
  for (auto next = ranks.begin(); next != ranks.end();) {
    const JobSnapshot* job = next->job;
    std::vector<int> numbers;
    for (; next != ranks.end() && next->job == job; ++next) {
      numbers.push_back(next->rank);
    }
    parts.push_back(numbers.size() == 1
                        ? phrase::process({numbers.front(), job == &home ? 0 : job->id}, jobs)
                        : "ranks " + numbers_in_words(numbers) + job->label);
  }
  return joined(parts, " and ");
}

/// Makes the sentences on one rank, as marked text.
class Narrator {
 public:
  Narrator(Jobs jobs, Occasion occasion) : jobs_(jobs), occasion_(occasion), locks_(jobs) {}

  /// One for each thing that a thread waits for. Without `rank`, no lock's holder is looked for.
  Names on_threads(const Statement& statement, std::optional<RankOfJob> rank) const {
    const std::vector<ThreadRecord>& threads = statement.threads;
    Names sentences;
    int number = 0;
    for (std::size_t index = 0; index < threads.size(); ++index) {
      number += index == 0 || threads[index].id != threads[index - 1].id ? 1 : 0;
      const bool is_alone = threads.front().id == threads.back().id;
      add_thread(threads[index], is_alone ? "" : fmt::format("thread {}", number), rank, sentences);
    }
    if (statement.threads_left_out != 0) {
      sentences.push_back(
          fmt::format("has {} more threads in MPI", phrase::number(statement.threads_left_out)));
    }
    if (sentences.empty()) {
      sentences.emplace_back(statement.threads_known ? "is outside MPI" : "is not blocked in MPI");
    }
    sentences.front() += connections(statement);
    return sentences;
  }

  Names on_holdings(const Statement& statement) const {
    Names sentences;
    if (!statement.lists_known) {
      sentences.emplace_back("has not paused to list its requests, locks and messages");
    }
    for (const Batch& request : statement.requests.kept) {
      sentences.push_back("has " + phrase::pending(request, jobs_) +
                          in_brackets({phrase::size(request)}));
    }
    count("has {} more pending requests", statement.requests.left_out, sentences);
    if (statement.threads.empty()) {
      count(statement.complete_requests == 1
                ? "has {} complete request that it has yet to wait for or test"
                : "has {} complete requests that it has yet to wait for or test",
            statement.complete_requests, sentences);
    }
    for (const Batch& lock : statement.locks.kept) {
      sentences.push_back("holds " + phrase::awaited(lock, jobs_));
    }
    count("holds {} more locks", statement.locks.left_out, sentences);
    return sentences;
  }

  Names on_unmatched(const Statement& statement) const {
    constexpr std::size_t most_batches = 16;
    Names sentences;
    std::uint64_t more = statement.unmatched.left_out;
    for (const Batch& message : statement.unmatched.kept) {
      if (sentences.size() < most_batches) {
        sentences.push_back("holds unmatched messages: " + phrase::unmatched(message, jobs_));
      } else {
        more += message.count;
      }
    }
    count("holds {} more unmatched messages", static_cast<std::int64_t>(more), sentences);
    return sentences;
  }

 private:
  static void count(std::string_view sentence, std::int64_t things, Names& sentences) {
    if (things != 0) {
      sentences.push_back(fmt::format(fmt::runtime(sentence), phrase::number(things)));
    }
  }

  void add_thread(const ThreadRecord& thread, const std::string& name,
                  std::optional<RankOfJob> rank, Names& sentences) const {
    using Activity = ThreadRecord::Activity;
    const std::string call = printable(thread.call.view());
    const std::string time =
        occasion_ == Occasion::deadlock || thread.nanoseconds < 0
            ? ""
            : "for " + Mark{Mark::Kind::nanoseconds, thread.nanoseconds}.marked();
    const std::string opening = thread.activity == Activity::waits   ? "waits in " + call
                                : thread.activity == Activity::polls ? "polls with " + call
                                : thread.activity == Activity::works
                                    ? "is busy in " + call
                                    : "runs the program's own function in " + call;
    const std::vector<Batch>& awaited = thread.awaited.kept;
    if (awaited.empty()) {
      const bool has_object = thread.object.kind != ObjectRecord::Kind::none;
      sentences.push_back(opening + (has_object ? " on " + phrase::object(thread.object) : "") +
                          in_brackets({name, time}));
    }
    for (const Batch& each : awaited) {
      const bool is_plain =
          occasion_ == Occasion::deadlock && awaited.size() == 1 && each.count == 1;
      sentences.push_back(
          fmt::format("{} for {}{}{}", opening, phrase::awaited(each, jobs_),
                      each.kind == WaitRecord::Kind::lock && rank ? holders(each, *rank) : "",
                      in_brackets({each.persistent && !each.partitioned ? "persistent" : "",
                                   is_plain ? "" : phrase::size(each), name, time})));
    }
    if (thread.awaited.left_out != 0) {
      sentences.push_back(fmt::format("{} for {} more requests{}", opening,
                                      phrase::number(thread.awaited.left_out),
                                      in_brackets({name, time})));
    }
  }

  std::string holders(const Batch& wanted, RankOfJob waiter) const {
    using Kind = Locks::Obstacle::Kind;
    const Locks::Obstacle obstacle = locks_.obstacle_to(wanted, waiter);
    const std::string ranks = ranks_in_words(obstacle.ranks, *waiter.job, jobs_);
    switch (obstacle.kind) {
      case Kind::held_exclusively:
        return ", held exclusively by " + ranks;
      case Kind::held_shared:
        return ", held shared by " + ranks;
      case Kind::wanted_exclusively:
        return ", behind the exclusive request of " + ranks;
      case Kind::being_taken:
        return ", perhaps taken in the MPI_Win_lock_all of " + ranks;
      default:
        return ", which no rank is known to hold";
    }
  }

  std::string connections(const Statement& statement) const {
    constexpr std::size_t most_shown = 4;
    const std::span<const ConnectionRecord> all = statement.pending_connections;
    const std::span<const ConnectionRecord> shown = all.first(std::min(all.size(), most_shown));
    std::string words;
    for (const ConnectionRecord& connection : shown) {
      words +=
          fmt::format("; btl {}'s connection to {} is pending", printable(connection.btl.view()),
                      phrase::process(connection.peer, jobs_));
    }
    const std::size_t more = all.size() - shown.size() + statement.connections_left_out;
    return more == 0 ? words : fmt::format("{}, and {} more", words, more);
  }

  Jobs jobs_;
  Occasion occasion_;
  Locks locks_;
};

bool is_in_mpi(const RankSnapshot& rank) {
  return rank.stage == RankSnapshot::Stage::in_mpi && (rank.running || rank.statement);
}

/// What there is to say apart from its statement, or nothing.
std::string circumstances_of(const RankSnapshot& rank) {
  const std::string source = rank.statement ? "; what it last posted follows" : "";
  if (rank.stage == RankSnapshot::Stage::finalized) {
    return "has finalized";
  }
  if (rank.stage == RankSnapshot::Stage::dead) {
    return "has died";
  }
  if (rank.answer == RankSnapshot::Answer::stopped) {
    return "is stopped" + source;
  }
  if (rank.stage == RankSnapshot::Stage::outside_mpi) {
    return rank.running ? "has yet to start MPI" : "";
  }
  if (rank.answer == RankSnapshot::Answer::ended || !rank.running) {
    return "has ended" + source;
  }
  if (rank.answer == RankSnapshot::Answer::unready) {
    return rank.statement ? "" : "is starting MPI, as in MPI_Init, or ending it";
  }
  return rank.answer == RankSnapshot::Answer::none ? "has not answered" + source
         : rank.statement                          ? ""
                                                   : "is not blocked in MPI";
}

void report_on_ranks(const JobSnapshot& job, const Narrator& narrator, std::span<const int> chosen,
                     Names& lines) {
  Sentences states(job);
  Sentences holdings(job);
  Sentences unmatched(job);
  for (int index = 0; index < std::ssize(job.ranks); ++index) {
    if (!is_chosen(index, chosen)) {
      continue;
    }
    const RankSnapshot& rank = job.ranks[index];
    const auto add = [&](Sentences& section, const Names& predicates) {
      for (const std::string& each : predicates) {
        section.add(index, each);
      }
    };
    if (const std::string circumstances = circumstances_of(rank); !circumstances.empty()) {
      states.add(index, circumstances);
    }
    if (is_in_mpi(rank) && rank.statement) {
      add(states, narrator.on_threads(*rank.statement, RankOfJob{&job, index}));
      add(holdings, narrator.on_holdings(*rank.statement));
      add(unmatched, narrator.on_unmatched(*rank.statement));
    }
  }
  bool counts_from_ranks = false;
  for (const Sentences* section : {&states, &holdings, &unmatched}) {
    counts_from_ranks |= section->print(lines);
  }
  if (counts_from_ranks) {
    lines.push_back(fmt::format("r is each rank's own number, and rank 0 follows rank {}",
                                job.ranks.size() - 1));
  }
}

std::string cycle_in_words(const Cycle& cycle) {
  constexpr std::ptrdiff_t most_steps = 24;
  constexpr std::ptrdiff_t steps_at_each_end = 4;
  const JobSnapshot* home = cycle.front().job;
  const bool in_one_job = std::ranges::count(cycle, home, &RankOfJob::job) == std::ssize(cycle);
  Names steps;
  for (const auto& [job, rank] : cycle) {
    steps.push_back(fmt::format("{}{}", rank, in_one_job ? "" : job->label));
  }
  if (std::ssize(steps) > most_steps) {
    const auto gap =
        steps.erase(steps.begin() + steps_at_each_end, steps.end() - steps_at_each_end);
    steps.insert(gap, fmt::format("({} more)", std::ssize(cycle) - 2 * steps_at_each_end));
  }
  return fmt::format("the cycle of ranks{}: {} -> {}", in_one_job ? home->label : "",
                     joined(steps, " -> "), steps.front());
}

}  // namespace

std::string in_words(const ProcessRecord& process, Jobs jobs) {
  return without_marks(phrase::process(process, jobs));
}

std::string in_words(const ObjectRecord& object) {
  return without_marks(phrase::object(object));
}

std::string envelope_in_words(const EnvelopeRecord& message) {
  return without_marks(phrase::envelope({{message}}));
}

std::string receive_in_words(const EnvelopeRecord& message, Jobs jobs) {
  return without_marks(phrase::incoming({{message}}, jobs));
}

std::string send_in_words(const EnvelopeRecord& message, Jobs jobs) {
  return without_marks(phrase::outgoing({{message}}, jobs));
}

std::string threads_in_words(const Statement& statement) {
  const Narrator narrator({}, Occasion::any);
  return without_marks(joined(narrator.on_threads(statement, std::nullopt), ", and "));
}

bool is_chosen(int rank, std::span<const int> chosen) {
  return chosen.empty() || std::ranges::binary_search(chosen, rank);
}

std::vector<std::string> report_on(Jobs jobs, Occasion occasion, std::span<const int> chosen) {
  const Narrator narrator(jobs, occasion);
  Names lines;
  const auto has_used_mpi = [](const RankSnapshot& rank) {
    return is_in_mpi(rank) || (rank.running && rank.stage == RankSnapshot::Stage::finalized);
  };
  for (const JobSnapshot& job : jobs) {
    if (std::ranges::any_of(job.ranks, has_used_mpi)) {
      report_on_ranks(job, narrator, chosen, lines);
    }
  }
  for (const Cycle& cycle : find_cycles(jobs)) {
    lines.push_back(cycle_in_words(cycle));
  }
  return lines;
}

}  // namespace weft
