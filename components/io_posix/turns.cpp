// Asking for a turn, and rank 0's queue of them.
#include "turns.hpp"

#include <weft/services/communicators.h>

#include <algorithm>
#include <weft/plugin.hpp>

namespace weft::posix {
namespace {

constexpr int keeper = 0;

bool conflict(const Claim& one, const Claim& other) {
  return one.begin < other.end && other.begin < one.end &&
         (one.purpose == Claim::Purpose::writing || other.purpose == Claim::Purpose::writing);
}

}  // namespace

Turns::Turns(weft_communicator* communicator)
    : weft_failure_watch{[](weft_failure_watch* self) {
        or_fatal([&] { static_cast<Turns*>(self)->grant_free_turns(); });
      }},
      communicator_(communicator),
      rank_(host->communicators->rank(communicator)) {
  if (rank_ == keeper) {
    check(host->progress->hold_background());
    host->peers->add_failure_watch(this);
  }
}

Turns::~Turns() {
  if (rank_ != keeper) {
    return;
  }
  host->peers->remove_failure_watch(this);
  // The ranks have then not met, so the others may still ask.
  if (const weft_status interruption = host->communicators->interruption(communicator_)) {
    for (int rank = 1; rank < host->communicators->ranks(communicator_); ++rank) {
      or_fatal([&] { tell(rank, Note::turns_ended, {.begin = interruption}); });
    }
  }
  host->progress->release_background();
}

/// The file's communicator may be broken meanwhile, which does not end the turns.
weft_status Turns::ask(Note question, const Claim& claim) {
  answered_ = false;
  if (ended_in_ == WEFT_OK) {
    tell(keeper, question, claim);
  }
  auto over = [&] { return answered_ || ended_in_ != WEFT_OK; };
  const weft_wait wait = make_wait("its turn at a file in atomic mode", over);
  const weft_status status =
      over() ? WEFT_OK
             : host->progress->wait_on(
                   &wait, nullptr, host->communicators->peer(communicator_, keeper), WEFT_NO_TAG);
  return status != WEFT_OK || ended_in_ == WEFT_OK
             ? status
             : host->report->fail(
                   ended_in_,
                   "atomic mode on NFS needs the file's first rank, which has closed "
                   "it after a failure");
}

void Turns::tell(int rank, Note note, const Claim& claim) {
  rank == rank_ ? hear(rank_, note, claim) : send_note(communicator_, rank, note, claim);
}

void Turns::hear(int source, Note note, const Claim& claim) {
  if (note == Note::take_turn) {
    queue_.push_back({source, claim, false});
    grant_free_turns();
  } else if (note == Note::give_turn_back) {
    std::erase_if(queue_, [&](const Turn& turn) { return turn.rank == source; });
    tell(source, Note::turn_answer);
    grant_free_turns();
  } else if (note == Note::turns_ended) {
    ended_in_ = static_cast<weft_status>(claim.begin);
  } else {
    answered_ = true;
  }
}

void Turns::grant_free_turns() {
  std::erase_if(queue_, [&](const Turn& turn) {
    return host->peers->failure(host->communicators->peer(communicator_, turn.rank)) != nullptr;
  });
  for (auto turn = queue_.begin(); turn != queue_.end(); ++turn) {
    const auto in_the_way = [&](const Turn& other) { return conflict(other.claim, turn->claim); };
    if (!turn->granted && std::none_of(queue_.begin(), turn, in_the_way)) {
      turn->granted = true;
      tell(turn->rank, Note::turn_answer);
    }
  }
}

}  // namespace weft::posix
