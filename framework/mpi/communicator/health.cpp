// Reading the bulletins on a communicator, and making them.
#include "mpi/communicator/health.hpp"

#include <weft/plugin.hpp>

#include "mpi/agreement/bulletins.hpp"
#include "mpi/agreement/council.hpp"
#include "mpi/communicator/communicator.hpp"
#include "p2p/losses.hpp"
#include "p2p/protocol/discard.hpp"
#include "runtime/launcher/job.hpp"
#include "support/immortal.hpp"

namespace weft {

void Health::end() noexcept {
  or_fatal([&] {
    discard_leftovers();
    const Context id = communicator_.context();
    if (fault_tolerant() && agreements_ != 0) {
      close_council(id, [id](const Ballot& /*decision*/) { retire_bulletin(id); });
    } else if (!fault_tolerant() && (agreements_ != 0 || troubled)) {
      forget_council(id);
      retire_bulletin(id);
    }
  });
}

void Health::lose_guardian() noexcept {
  or_fatal([&] { discard_leftovers(); });
  guardian_ = nullptr;
}

void Health::discard_leftovers() const {
  if (interruption(ContextUse::components) != nullptr) {
    discard_messages(
        [id = communicator_.context()](Context each) { return communicator_of(each) == id; });
  }
}

const Failure* Health::look_up(ContextUse use) const {
  static Immortal<Failure> revocation(
      Failure{WEFT_ERR_REVOKED, "the communicator has been revoked"});
  for (const Health* health = this; health != nullptr; health = health->guardian_) {
    const Bulletin* bulletin = bulletin_on(health->communicator_.context());
    if (bulletin != nullptr && bulletin->revoked) {
      return &*revocation;
    }
    if (bulletin != nullptr && use != ContextUse::program &&
        health->ended_calls_ >= bulletin->spared_calls) {
      return &bulletin->breakdown;
    }
  }
  return nullptr;
}

void Health::throw_interruption(ContextUse use) const {
  if (const Failure* failure = look_up(use)) {
    throw Error(failure->error_class, failure->reason);
  }
}

void Health::review_if_broken() const noexcept {
  const Bulletin* bulletin = bulletin_on(communicator_.context());
  if (bulletin != nullptr && bulletin->spared_calls == ended_calls_) {
    review_requests();
  }
}

void Health::revoke() {
  announce_revocation(communicator_.context(), communicator_.whole_group()->members());
}

void Health::break_down(const std::string& reason, std::uint64_t spared_calls) noexcept {
  or_fatal([&, own_reason = reason] {
    for (Health* health = this; health != nullptr && fault_tolerant(); health = health->guardian_) {
      const Communicator& broken = health->communicator_;
      announce_breakdown(broken.context(), broken.whole_group()->members(),
                         health == this ? spared_calls : health->ended_calls_, own_reason);
    }
  });
}

void Health::end_started_call(std::uint64_t spared_calls, const Failure* failure) noexcept {
  --calls_under_way_;
  if (failure != nullptr && failure->error_class == WEFT_ERR_PROC_ABORTED) {
    break_down(failure->reason, spared_calls);
  }
}

std::vector<const Peer*> Health::failed_members() const {
  std::vector<const Peer*> members;
  for (const Ref<Peer>& peer : failed_peers->all()) {
    if (communicator_.group().contains(peer->name()) ||
        communicator_.peer_group().contains(peer->name())) {
      members.push_back(peer.get());
    }
  }
  return members;
}

const Peer* Health::lost_sender(int source) const {
  if (source != any_source) {
    const Peer& sender = communicator_.peer(source);
    return sender.failure() != nullptr ? &sender : nullptr;
  }
  int passed = 0;
  for (const Ref<Peer>& peer : failed_peers->all()) {
    const bool may_send = communicator_.peer_group().contains(peer->name());
    passed += may_send || communicator_.group().contains(peer->name()) ? 1 : 0;
    if (may_send && passed > acknowledged_) {
      return peer.get();
    }
  }
  return nullptr;
}

void Health::acknowledge(int count) {
  const int known = static_cast<int>(failed_members().size());
  acknowledged_ = std::max(acknowledged_, std::min(count, known));
  if (requests_may_stall) {
    review_requests();
  }
}

std::uint64_t Health::take_turn_in_council() {
  if (agreements_ == 0) {
    open_council(communicator_.context(), communicator_.whole_group());
  }
  return agreements_++;
}

}  // namespace weft
