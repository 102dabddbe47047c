// What the leaders trade, and pass on to their groups.
#include "mpi/constructors/introduction.hpp"

#include <algorithm>
#include <array>

#include "mpi/communicator/collectively.hpp"
#include "mpi/communicator/strangers.hpp"
#include "mpi/group/identifier.hpp"
#include "p2p/transport/transports.hpp"
#include "runtime/launcher/job.hpp"

namespace weft {
namespace {

Introduction read_other_group(WireReader reader, const Group& local) {
  const Context id = std::min({reader.value<Context>(), reader.value<Context>()});
  Ref<Group> remote = make_ref<Group>(Members::read(reader));
  if (const Ranges common = remote->ranks_within(local); !common.empty()) {
    fail(MPI_ERR_COMM, "the two groups must be disjoint, but local rank {} is remote rank {} too",
         local.rank_of(remote->name(static_cast<int>(common[0]))), common[0]);
  }
  return {id, std::move(remote)};
}

/// Each process speaks for itself, since a record gains an address when a transport opens late.
Parcel own_named_record() {
  return WireWriter().value(job().self).block(Peer::self().record().encode()).take();
}

void adopt_records(WireReader reader) {
  while (!reader.at_end()) {
    const auto name = reader.value<weft_process_name>();
    const auto record = reader.block();
    if (!in_own_job(name)) {
      Peer::find(name)->set_record(Record::decode(record));
    }
  }
}

/// Equal for processes that are sure to reach each other with no network, or 0 if this one cannot.
std::uint64_t own_island() {
  const auto btls = open_btls();
  const bool found = std::any_of(btls.begin(), btls.end(), [](const auto& transport) {
    return transport->btl.reach == WEFT_BTL_NODE;
  });
  return found ? derive_id(job().node, job().view) : 0;
}

/// One process's way through an introduction. A death lets some members hear what others do not, so
/// none leaves early: after a failure it goes through the other steps too, and passes that on.
/// Then no message is left over, and the communicator need not be broken for a death in another.
class Talks {
 public:
  enum class Whose { theirs, both_sides };

  Talks(const Meeting& local, int leader) : local_(local), leader_(leader) {}

  bool have_failed() const { return failure_.has_value(); }
  void throw_failure() const { Word{{}, failure_}.take(); }

  /// Runs `step`, and keeps the first failure.
  template <class Step>
  void attempt(Step step) {
    try {
      step();
    } catch (const Error& error) {
      failure_ = failure_.value_or(Failure{error.error_class(), error.what()});
    }
  }

  /// Gives our id, the other leader's, and then the members of its group.
  Parcel open(const std::function<Trade()>& reach_other_leader) {
    return hear([&] {
      throw_failure();
      trade_ = reach_other_leader();
      Word all{WireWriter().value(draw_id()).take()};
      Word ours = all;
      ours.add({local_.group().members().written()});
      all.add(trade(ours));
      return all.take();
    });
  }

  /// Collective over both groups. Gives every member what the others have passed. If any has died
  /// without doing so, it fails on both sides.
  Parcel swap(Parcel own, Whose whose) {
    Word ours{std::move(own), failure_};
    attempt([&] { local_.gather(ours, leader_); });
    ours.add({{}, failure_});
    return hear([&] {
      Word theirs = trade(ours);
      theirs.add(whose == Whose::both_sides ? ours : Word{{}, ours.failure});
      return theirs.take();
    });
  }

 private:
  /// Gives nothing after a failure.
  Parcel hear(const std::function<Parcel()>& step) {
    Parcel heard;
    attempt([&] { heard = hear_from_leader(local_, leader_, step); });
    return failure_ ? Parcel() : heard;
  }

  /// Both leaders stop trading once a failure has passed either way.
  Word trade(const Word& ours) {
    Trade current = std::exchange(trade_, nullptr);
    Word theirs = current ? current(ours) : Word();
    if (!ours.failure && !theirs.failure) {
      trade_ = std::move(current);
    }
    return theirs;
  }

  const Meeting& local_;
  int leader_;
  Trade trade_;
  std::optional<Failure> failure_;
};

/// Whether a member of the group may outlive another. All of them give the same answer.
bool may_outlive_deaths(const Group& group) {
  return fault_tolerant() || !group.members().all_of_own_job();
}

struct Situation {
  std::uint64_t island;
  std::uint32_t outlives_deaths;
  std::uint32_t may_know_strangers;
};

/// Makes processes of different jobs known to each other. Returns whether any outlives deaths.
bool swap_records(Talks& talks, bool between_jobs) {
  const Situation own{own_island(), fault_tolerant() ? 1U : 0U, may_know_strangers ? 1U : 0U};
  const Parcel situations = talks.swap(between_jobs ? WireWriter().value(own).take() : Parcel(),
                                       Talks::Whose::both_sides);
  bool needs_network = false;
  bool tolerant = false;
  for (WireReader reader(situations); !reader.at_end();) {
    const auto its = reader.value<Situation>();
    needs_network |= its.island != own.island || own.island == 0;
    tolerant |= its.outlives_deaths != 0;
    may_know_strangers |= its.may_know_strangers != 0;
  }
  if (needs_network) {
    talks.attempt(open_network_transports);
  }
  const Parcel records =
      talks.swap(between_jobs ? own_named_record() : Parcel(), Talks::Whose::theirs);
  talks.attempt([&] { adopt_records(WireReader(records)); });
  return tolerant;
}

Introduction hold_talks(Talks& talks, const Group& group,
                        const std::function<Trade()>& reach_other_leader) {
  const Parcel announcement = talks.open(reach_other_leader);
  Introduction other;
  bool between_jobs = false;
  if (!talks.have_failed()) {
    other = read_other_group(WireReader(announcement), group);
    between_jobs =
        !group.members().all_of_own_job() || !other.remote_group->members().all_of_own_job();
  }
  // A member that has missed the announcement cannot know that one job needs no more steps.
  if (between_jobs || may_outlive_deaths(group)) {
    const bool tolerant = swap_records(talks, between_jobs);
    if (between_jobs && !talks.have_failed()) {
      other.link = &Link::make(other.id, group, other.remote_group, tolerant);
    }
    // Nobody may send before its receiver knows how to answer, and has the link.
    talks.swap({}, Talks::Whose::theirs);
  }
  if (other.link != nullptr) {
    talks.have_failed() ? other.link->dissolve() : other.link->ratify();
  }
  talks.throw_failure();
  return other;
}

}  // namespace

Trade meet_leader(const Group& local, const Group& others, int rank, Context occasion,
                  Patron patron) {
  if (rank < 0 || rank >= others.size()) {
    fail(MPI_ERR_RANK, "the remote leader is {}, but must be a rank from 0 to {}", rank,
         others.size() - 1);
  }
  if (local.contains(others.name(rank))) {
    fail(MPI_ERR_RANK, "the remote leader, rank {}, is in the local group", rank);
  }
  std::array names{job().self, others.name(rank)};
  if (precedes(names[1], names[0])) {
    std::swap(names[0], names[1]);
  }
  Members both(ProcessRange::of(names[0]));
  both.add(ProcessRange::of(names[1]));
  const Meeting leaders(make_ref<Group>(std::move(both)), derive_id(occasion, "leaders"), patron);
  return [leaders](const Word& word) { return leaders.trade(1 - leaders.group().rank(), word); };
}

Parcel hear_from_leader(const Meeting& local, int leader, const std::function<Parcel()>& step) {
  Word word;
  std::optional<Failure> own_failure;
  if (local.group().rank() == leader) {
    try {
      word.parcel = step();
    } catch (const Error& error) {
      own_failure = {error.error_class(), error.what()};
      word.failure = {error.error_class(),
                      fmt::format("at the local leader, rank {}: {}", leader, error.what())};
    }
  }
  local.broadcast(word, leader);
  return own_failure ? Word{{}, own_failure}.take() : word.take();
}

Parcel hear_other_side(Communicator& both, std::span<const std::byte> ours) {
  const Context occasion = derive_id(both.context(), "sides");
  const Patron patron{&both, ContextUse::components};
  return collectively(both, [&] {
    return hear_from_leader(Meeting(&both.group(), occasion, patron), 0, [&] {
      const Trade trade = meet_leader(both.group(), both.peer_group(), 0, occasion, patron);
      return trade({{ours.begin(), ours.end()}}).take();
    });
  });
}

Introduction introduce_groups(const Meeting& local, int leader,
                              const std::function<Trade()>& reach_other_leader) {
  const Group& group = local.group();
  if (leader < 0 || leader >= group.size()) {
    fail(MPI_ERR_RANK, "the local leader is {}, but the local group has {} ranks", leader,
         group.size());
  }
  Talks talks(local, leader);
  return hold_talks(talks, group, reach_other_leader);
}

void fail_introduction(const Meeting& local, int leader, const Error& error) {
  if (may_outlive_deaths(local.group())) {
    Talks talks(local, leader);
    talks.attempt([&] { throw error; });
    hold_talks(talks, local.group(), nullptr);
  }
  throw error;
}

}  // namespace weft
