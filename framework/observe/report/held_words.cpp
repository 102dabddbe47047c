// Telling a deadlock that `mpi_check` has brought about from an ordinary one. Nobody knows what the
// ranks would have done next, so a headline never says that the program works without the check.
#include "observe/report/held_words.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "observe/report/words.hpp"

namespace weft {
namespace {

/// One thing that a thread waits for.
struct OpenWait {
  RankOfJob waiter;
  std::string_view call;
  const Batch* awaited;

  std::string who() const { return fmt::format("rank {}{}", waiter.rank, waiter.job->label); }
  /// Whether its peer and its tag are exact, and not bounds.
  bool has_one_envelope() const {
    return awaited->last_rank == awaited->peer.rank && awaited->last_tag == awaited->tag;
  }
};

using OpenWaits = std::vector<OpenWait>;

OpenWaits waits_of_kind(Jobs jobs, WaitRecord::Kind kind) {
  OpenWaits waits;
  for (const JobSnapshot& job : jobs) {
    for (int rank = 0; rank < std::ssize(job.ranks); ++rank) {
      const RankSnapshot& state = job.ranks[rank];
      if (!state.running || !state.statement) {
        continue;
      }
      for (const ThreadRecord& thread : state.statement->threads) {
        for (const Batch& awaited : thread.awaited.kept) {
          if (awaited.kind == kind) {
            waits.push_back({{&job, rank}, thread.call.view(), &awaited});
          }
        }
      }
    }
  }
  return waits;
}

bool is_held(const RankSnapshot& rank, bool Standstill::*held) {
  return rank.running && rank.standstill && *rank.standstill.*held;
}

bool any_rank_has(Jobs jobs, bool Standstill::*held) {
  return std::ranges::any_of(jobs, [&](const JobSnapshot& job) {
    return std::ranges::any_of(job.ranks,
                               [&](const RankSnapshot& rank) { return is_held(rank, held); });
  });
}

/// A request's record does not say whether its send is a synchronous one.
bool is_standard_send(const OpenWait& send) {
  return send.call == "MPI_Send" || send.call == "MPI_Send_c" ||
         send.call.starts_with("MPI_Sendrecv") ||
         is_held(send.waiter.snapshot(), &Standstill::held_send);
}

/// Whether only a tag or a communicator keeps the two from matching.
bool miss_each_other(const OpenWait& send, const OpenWait& receive) {
  const Batch& sent = *send.awaited;
  const Batch& wanted = *receive.awaited;
  return sent.peer == ProcessRecord{receive.waiter.rank} && send.waiter.job == receive.waiter.job &&
         (wanted.peer == ProcessRecord{send.waiter.rank} ||
          wanted.peer.rank == ProcessRecord::anybody) &&
         send.has_one_envelope() && receive.has_one_envelope() &&
         (sent.object.id != wanted.object.id ||
          (sent.tag != wanted.tag && wanted.tag != EnvelopeRecord::any_tag));
}

std::optional<std::string> headline_on_envelopes(Jobs jobs, const OpenWaits& standard_sends) {
  for (const OpenWait& receive : waits_of_kind(jobs, WaitRecord::Kind::receive)) {
    for (const OpenWait& send : standard_sends) {
      if (miss_each_other(send, receive)) {
        return fmt::format(
            "mpi_check: deadlock: {} waits for {}, but {} sends it one {}\n  either a tag or a "
            "communicator is wrong, or the program relies on sends being buffered, which MPI does "
            "not promise\n  what to do: make the two agree; if they are different messages, {}",
            receive.who(), receive_in_words(*receive.awaited, jobs), send.who(),
            envelope_in_words(*send.awaited), remedy_for_sends);
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> headline_on_absence(Jobs jobs) {
  const auto is_finalizing = [](const RankSnapshot& rank) {
    return rank.statement &&
           std::ranges::any_of(rank.statement->threads, [](const ThreadRecord& thread) {
             return thread.call.view() == "MPI_Finalize";
           });
  };
  for (const OpenWait& wait : waits_of_kind(jobs, WaitRecord::Kind::collective)) {
    // Of any other communicator, the members are not known. A request may have been left behind.
    if (wait.awaited->object.kind != ObjectRecord::Kind::world || wait.awaited->nonblocking ||
        !is_held(wait.waiter.snapshot(), &Standstill::held_collective)) {
      continue;
    }
    const std::vector<RankSnapshot>& ranks = wait.waiter.job->ranks;
    if (const auto absent = std::ranges::find_if(ranks, is_finalizing); absent != ranks.end()) {
      return fmt::format(
          "mpi_check: deadlock: {} waits in {} for a collective call on MPI_COMM_WORLD, but rank "
          "{}{} has gone on to MPI_Finalize\n  what to do: have every rank make the call",
          wait.who(), wait.call, absent - ranks.begin(), wait.waiter.job->label);
    }
  }
  return std::nullopt;
}

std::string headline_on_holds(bool sends, bool collectives) {
  constexpr std::string_view held_sends = "each standard send wait for its receive";
  constexpr std::string_view held_collectives = "each collective call wait for all ranks";
  const auto both = [&](std::string_view for_sends, std::string_view for_collectives) {
    return sends && collectives ? fmt::format("{}; and {}", for_sends, for_collectives)
                                : std::string(sends ? for_sends : for_collectives);
  };
  return fmt::format("mpi_check: deadlock: {}\n  the check has {}\n  what to do: {}",
                     both(causes_with_sends, causes_with_collectives),
                     both(held_sends, held_collectives),
                     both(remedy_for_sends, remedy_for_collectives));
}

}  // namespace

std::string deadlock_headline(Jobs jobs, bool is_checked) {
  constexpr std::string_view plain =
      "deadlock: every rank waits in MPI, and nothing can wake any of them";
  const bool holds_sends = any_rank_has(jobs, &Standstill::held_send);
  const bool holds_collectives = any_rank_has(jobs, &Standstill::held_collective);
  if (!is_checked && !holds_sends && !holds_collectives) {
    return std::string(plain);
  }
  OpenWaits sends = waits_of_kind(jobs, WaitRecord::Kind::send);
  const bool any_send_waits = !sends.empty();
  std::erase_if(sends, [](const OpenWait& send) { return !is_standard_send(send); });
  if (const std::optional<std::string> headline = headline_on_envelopes(jobs, sends)) {
    return *headline;
  }
  if (const std::optional<std::string> headline = headline_on_absence(jobs)) {
    return *headline;
  }
  if (holds_sends || holds_collectives) {
    return headline_on_holds(holds_sends, holds_collectives);
  }
  if (!sends.empty()) {
    return fmt::format(
        "mpi_check: deadlock: {} sends {} bytes, which are not buffered even without the check, "
        "and waits for their receive\n  {}\n  what to do: {}",
        sends.front().who(), sends.front().awaited->bytes, causes_with_sends, remedy_for_sends);
  }
  return fmt::format("{}{}", plain,
                     any_send_waits ? "\n  a send that is synchronous, or too long to be buffered, "
                                      "ends only once it is received"
                                    : "");
}

}  // namespace weft
