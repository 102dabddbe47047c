// The rounds of a council, and the letters that move them on.
#include "mpi/agreement/council.hpp"

#include <algorithm>
#include <map>
#include <weft/plugin.hpp>

#include "mpi/agreement/letters.hpp"
#include "mpi/agreement/living_tree.hpp"
#include "mpi/group/identifier.hpp"
#include "p2p/losses.hpp"
#include "runtime/launcher/job.hpp"
#include "runtime/peers/failure_watches.hpp"
#include "runtime/peers/news.hpp"
#include "support/immortal.hpp"

namespace weft {
namespace {

using RoundNumber = std::uint64_t;
constexpr RoundNumber last_round = UINT64_MAX;

/// A member that has not answered by then may have finalized and gone.
constexpr Nanoseconds time_to_answer = 20 * millisecond;

enum class Speech : std::uint64_t { report, question, decision };

struct Heading {
  Context council;
  RoundNumber round;
  Speech speech;
};

/// It is its own completion for the letters that carry the decision.
struct Round : weft_completion {
  enum class Stage { awaited, entered, decided, over };

  Context council = 0;
  RoundNumber number = 0;
  Stage stage = Stage::awaited;
  /// A child that has vetoed says so only if it is asked.
  bool may_be_vetoed = false;
  Ballot ballot;
  std::vector<weft_process_name> reporters;
  std::vector<weft_process_name> askers;
  /// The members to which this one has reported or put a question.
  std::vector<int> addressed;
  int letters_to_leave = 0;
  Decided on_decision;
};

/// Letters may come before it is open, and it then has rounds but no members.
struct Council {
  Ref<Group> members;
  std::map<RoundNumber, Round> rounds;
  RoundNumber next_round = 0;
  RoundNumber forgotten_rounds = 0;
};

void read_letter(weft_process_name sender, WireReader letter);

Immortal<std::map<Context, Council>> councils;
Immortal<Mailbox> council_mailbox(Mailbox(derive_id(0, "councils"), read_letter));

Parcel compose(Heading heading, const Ballot& ballot) {
  WireWriter writer;
  ballot.write(writer.value(heading));
  return writer.take();
}

bool is_among(const std::vector<weft_process_name>& names, weft_process_name name) {
  return std::ranges::any_of(names, [&](auto each) { return same_process(each, name); });
}

/// It may destroy the council.
void finish_round(Round& round) {
  Council& council = councils->at(round.council);
  const Ballot decision = round.ballot;
  const Decided on_decision = std::exchange(round.on_decision, nullptr);
  round.stage = Round::Stage::over;
  if (round.number == last_round) {
    councils->erase(Context{round.council});
  } else {
    council.forgotten_rounds = std::max(council.forgotten_rounds, decision.settled_rounds);
    std::erase_if(council.rounds, [&](const auto& each) {
      return each.first < council.forgotten_rounds && each.second.stage == Round::Stage::over;
    });
  }
  if (on_decision) {
    on_decision(decision);
  }
}

void note_letter_left(weft_completion* self, weft_status /*status*/) {
  if (auto& round = *static_cast<Round*>(self); --round.letters_to_leave == 0) {
    or_fatal([&] { finish_round(round); });
  }
}

Round& round_of(Context id, RoundNumber number) {
  Round& round = (*councils)[id].rounds[number];
  round.done = note_letter_left;
  round.council = id;
  round.number = number;
  return round;
}

/// It may destroy the council.
void decide(const Council& council, Round& round, Ballot decision) {
  round.ballot = std::move(decision);
  round.stage = Round::Stage::decided;
  round.letters_to_leave = 1;
  for (const int place : round.ballot.failed) {
    note_hearsay(council.members->peer(place));
  }
  const Parcel letter = compose({round.council, round.number, Speech::decision}, round.ballot);
  // Those who reported last have the largest subtrees.
  std::ranges::reverse(round.reporters);
  for (auto* listeners : {&round.reporters, &round.askers}) {
    for (const weft_process_name listener : std::exchange(*listeners, {})) {
      round.letters_to_leave += council_mailbox->send(listener, letter, &round) ? 1 : 0;
    }
  }
  note_letter_left(&round, WEFT_OK);
}

Ballot known_failures(const Group& members) {
  Ballot ballot;
  for (const Ref<Peer>& peer : failed_peers->all()) {
    if (const int place = members.rank_of(peer->name()); place != MPI_UNDEFINED) {
      ballot.failed.push_back(place);
    }
  }
  std::ranges::sort(ballot.failed);
  return ballot;
}

/// Reports to a member or asks it, once.
void rely_on(const Group& members, const LivingTree& tree, Round& round, int place, Speech speech) {
  if (std::ranges::find(round.addressed, place) == round.addressed.end()) {
    round.addressed.push_back(place);
    // Only a parent that this process has always had is sure to wait for it.
    if (speech == Speech::question || !tree.is_born_neighbour(place) ||
        !in_own_job(members.name(place))) {
      watch_for_end(members.peer(place), time_to_answer);
    }
    council_mailbox->send(members.name(place),
                          compose({round.council, round.number, speech},
                                  speech == Speech::report ? round.ballot : Ballot()));
  }
}

/// Does all that this process can for a round, as things stand. It may destroy the council.
void advance(const Council& council, Round& round) {
  // Both ends of a cut cable take the other for dead, and would each decide alone.
  if (round.stage != Round::Stage::entered || accusation_is_open()) {
    return;
  }
  const Group& members = *council.members;
  const LivingTree tree(members.size(), members.rank(), [&](int place) {
    const bool has_gone = is_gone(members.name(place));
    if (has_gone && round.may_be_vetoed && members.peer(place).failure() == nullptr) {
      // Only a veto can have let it finalize.
      round.ballot.flags = {};
    }
    return has_gone;
  });
  bool all_have_reported = true;
  for (const int child : tree.children()) {
    if (!is_among(round.reporters, members.name(child))) {
      all_have_reported = false;
      if (round.may_be_vetoed || !tree.is_born_neighbour(child)) {
        rely_on(members, tree, round, child, Speech::question);
      }
    }
  }
  if (!all_have_reported) {
    return;
  }
  round.ballot.add(known_failures(members));
  if (const std::optional<int> parent = tree.parent()) {
    rely_on(members, tree, round, *parent, Speech::report);
  } else {
    decide(council, round, round.ballot);
  }
}

void read_letter(weft_process_name sender, WireReader letter) {
  const auto heading = letter.value<Heading>();
  Ballot ballot = Ballot::read(letter);
  const auto answer = [&](const Ballot& decision) {
    if (heading.speech != Speech::decision) {
      council_mailbox->send(sender,
                            compose({heading.council, heading.round, Speech::decision}, decision));
    }
  };
  const auto found = councils->find(heading.council);
  const bool is_open = found != councils->end() && found->second.members;
  if (!is_open && (heading.round == last_round || heading.speech == Speech::decision)) {
    return answer({});
  }
  if (is_open && heading.round < found->second.forgotten_rounds) {
    return;
  }
  Round& round = round_of(heading.council, heading.round);
  const Council& council = councils->at(heading.council);
  if (round.stage >= Round::Stage::decided) {
    answer(round.ballot);
  } else if (heading.speech == Speech::decision) {
    decide(council, round, std::move(ballot));
  } else if (heading.speech == Speech::question) {
    round.askers.push_back(sender);
  } else {
    round.reporters.push_back(sender);
    round.ballot.add(ballot);
    advance(council, round);
  }
}

/// The end of one round may end others, and their councils.
void advance_all(weft_failure_watch* /*self*/) {
  or_fatal([] {
    std::vector<std::pair<Context, RoundNumber>> entered;
    for (const auto& [id, council] : *councils) {
      for (const auto& [number, round] : council.rounds) {
        if (round.stage == Round::Stage::entered) {
          entered.emplace_back(id, number);
        }
      }
    }
    for (const auto& [id, number] : entered) {
      const auto found = councils->find(id);
      if (found != councils->end() && found->second.rounds.contains(number)) {
        advance(found->second, found->second.rounds.at(number));
      }
    }
  });
}

/// Others count on a round that has begun, so it cannot fail.
void enter(Context id, RoundNumber number, const Ballot& ballot, Decided decided) {
  or_fatal([&] {
    Round& round = round_of(id, number);
    round.stage = Round::Stage::entered;
    round.ballot.add(ballot);
    round.on_decision = std::move(decided);
    advance(councils->at(id), round);
  });
}

}  // namespace

void start_councils() {
  static constinit weft_failure_watch watch{advance_all};
  add_failure_watch(&watch);
  council_mailbox->open();
}

void open_council(Context id, Ref<Group> members) {
  if (Council& council = (*councils)[id]; !council.members) {
    council.members = std::move(members);
  }
}

void vote(Context id, const Ballot& ballot, Decided decided) {
  Council& council = councils->at(id);
  const RoundNumber number = council.next_round++;
  const auto unsettled = std::ranges::find_if(
      council.rounds, [](const auto& each) { return each.second.stage < Round::Stage::decided; });
  Ballot own = ballot;
  own.settled_rounds =
      unsettled != council.rounds.end() ? std::min(unsettled->first, number) : number;
  enter(id, number, own, std::move(decided));
}

void vote_unless_vetoed(Context id, Decided decided) {
  round_of(id, 0).may_be_vetoed = true;
  vote(id, {}, std::move(decided));
}

void veto(Context id) {
  or_fatal([&] {
    if (Round& round = round_of(id, 0); round.stage < Round::Stage::decided) {
      decide(councils->at(id), round, {.flags = {}});
    }
  });
}

void close_council(Context id, Decided closed) {
  enter(id, last_round, {}, std::move(closed));
}

void forget_council(Context id) {
  councils->erase(id);
}

}  // namespace weft
