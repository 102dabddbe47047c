// What failures have done to a communicator.
//
// The program may *revoke* it, which ends all of its messages. It is *broken* once a collective
// call has needed a dead process, which ends only its collective calls. A rank that breaks it gives
// up its part in that call, so it tells the others. But they may still be in an earlier call, to
// which the dead process did its part. So blocking calls are counted, and the earlier ones are
// spared.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "mpi/group/group.hpp"
#include "p2p/message/envelope.hpp"
#include "p2p/message/failure.hpp"

namespace weft {

class Communicator;

class Health {
 public:
  explicit Health(const Communicator& communicator) : communicator_(communicator) {}
  Health(const Health&) = delete;
  Health& operator=(const Health&) = delete;
  /// Comes first when the communicator is destroyed.
  void end() noexcept;

  /// As `Owner::interruption`.
  const Failure* interruption(ContextUse use) const { return troubled ? look_up(use) : nullptr; }
  /// Throws that.
  void require_intact(ContextUse use) const {
    if (troubled) [[unlikely]] {
      throw_interruption(use);
    }
  }

  void revoke();
  /// Does nothing unless the job is fault tolerant. The second form is for a nonblocking call,
  /// which spares the blocking calls that had ended when it began.
  void break_down(const std::string& reason) { break_down(reason, ended_calls_); }
  void break_down(const std::string& reason, std::uint64_t spared_calls) noexcept;
  /// As `Owner::note_loss`. Other messages of components, as for a window, break nothing.
  void note_loss(const std::string& reason) {
    if (calls_under_way_ != 0) {
      break_down(reason);
    }
  }

  /// From now on it is interrupted whenever `guardian` is, and breaks that one when it breaks.
  void share_fate_of(Health* guardian) { guardian_ = guardian; }
  /// For a guardian that is about to be destroyed.
  void lose_guardian() noexcept;

  /// Lives for one blocking collective call. Making it throws any interruption.
  class Call {
   public:
    explicit Call(Health& health) : health_(health) {
      health_.require_intact(ContextUse::components);
      ++health_.calls_under_way_;
    }
    Call(const Call&) = delete;
    Call& operator=(const Call&) = delete;
    ~Call() {
      --health_.calls_under_way_;
      ++health_.ended_calls_;
      if (troubled) [[unlikely]] {
        health_.review_if_broken();
      }
    }

   private:
    Health& health_;
  };

  /// For a nonblocking call: the first gives what the second takes. `failure` may be null.
  std::uint64_t begin_started_call() {
    ++calls_under_way_;
    return ended_calls_;
  }
  void end_started_call(std::uint64_t spared_calls, const Failure* failure) noexcept;

  /// The members of both groups that have failed, in the order in which that became known here.
  std::vector<const Peer*> failed_members() const;
  /// The failed process that a receive from `source`, which may be MPI_ANY_SOURCE, depends on.
  const Peer* lost_sender(int source) const;
  /// The program has acknowledged so many of the failed members.
  int acknowledged() const { return acknowledged_; }
  void acknowledge(int count);

  /// Opens the communicator's council, and returns how many times this was called before.
  std::uint64_t take_turn_in_council();

 private:
  const Failure* look_up(ContextUse use) const;
  [[gnu::cold]] void throw_interruption(ContextUse use) const;
  [[gnu::cold]] void review_if_broken() const noexcept;
  void discard_leftovers() const;

  const Communicator& communicator_;
  Health* guardian_ = nullptr;
  std::uint64_t ended_calls_ = 0;
  std::uint64_t agreements_ = 0;
  int calls_under_way_ = 0;
  int acknowledged_ = 0;
};

}  // namespace weft
