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
    : communicator_(communicator), rank_(host->communicators->rank(communicator)) {
  if (rank_ == keeper) {
    check(host->progress->hold_background());
  }
}

Turns::~Turns() {
  if (rank_ == keeper) {
    host->progress->release_background();
  }
}

void Turns::ask(Note question, const Claim& claim) {
  answered_ = false;
  tell(keeper, question, claim);
  wait_for("its turn at a file in atomic mode", [&] { return answered_; });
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
  } else {
    answered_ = true;
  }
}

void Turns::grant_free_turns() {
  for (auto turn = queue_.begin(); turn != queue_.end(); ++turn) {
    const auto in_the_way = [&](const Turn& other) { return conflict(other.claim, turn->claim); };
    if (!turn->granted && std::none_of(queue_.begin(), turn, in_the_way)) {
      turn->granted = true;
      tell(turn->rank, Note::turn_answer);
    }
  }
}

}  // namespace weft::posix
